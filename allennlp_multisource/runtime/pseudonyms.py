"""What a stored model calls a source whose name holds an e-mail address."""

import hashlib
import re

_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def pseudonym(name: str) -> str:
    """Replace each e-mail address in a name with a digest of it. Whoever knows the name can find it again.

    >>> pseudonym("kim@example.org, 3"), pseudonym("kim")
    ('source-1b8d249666, 3', 'kim')
    """
    return _ADDRESS.sub(lambda found: f"source-{hashlib.sha256(found[0].encode()).hexdigest()[:10]}", name)
