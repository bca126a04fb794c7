// What the judge has decided: each record's spans, undo, storage in the browser, and the file to save.
// A span is [first token, token after the last, label]. A document's class is the span [0, 1, label].
/* exported Judgements, sameSpan, distinctSpans */

function sameSpan(one, other) {
  return one.every((part, index) => part === other[index]);
}

function distinctSpans(spans) {
  const byKey = new Map(spans.map((span) => [JSON.stringify(span), span]));
  return [...byKey.values()].sort((one, other) => one[0] - other[0] || other[1] - one[1]);
}

class Judgements {
  constructor(queue) {
    this.queue = queue;
    this.position = 0;
    this.judged = {}; // the spans of each judged record, by its number
    this.history = [];
    this.isStored = true;
    this.allowsOverlaps = !queue.isFlat;
    this.load();
  }

  get record() {
    return this.queue.records[this.position];
  }

  get isJudged() {
    return this.record.number in this.judged;
  }

  // The current record's labels: the judge's, or until then the consensus.
  get spans() {
    return this.judged[this.record.number] ?? this.record.consensus;
  }

  get judgedRecords() {
    return this.queue.records.filter((record) => record.number in this.judged);
  }

  has(span) {
    return this.spans.some((other) => sameSpan(span, other));
  }

  // Judge the current record. With null it is open again, as is a document that lacks its one class.
  set(spans) {
    const number = this.record.number;
    this.history.push({ position: this.position, spans: this.judged[number] });
    if (spans === null || (this.queue.kind === "class" && !spans.length)) delete this.judged[number];
    else this.judged[number] = distinctSpans(spans);
    this.store();
  }

  // Add a span in place of `replaced`, and of those that it overlaps unless overlaps are allowed.
  add(span, replaced = span) {
    const overlaps = (other) => other[0] < span[1] && span[0] < other[1];
    const stays = (other) => !sameSpan(other, replaced) && (this.allowsOverlaps || !overlaps(other));
    this.set([...this.spans.filter(stays), span]);
  }

  toggle(span) {
    if (this.has(span)) this.set(this.spans.filter((other) => !sameSpan(span, other)));
    else this.add(span);
  }

  undo() {
    const last = this.history.pop();
    if (!last) return;
    this.position = last.position;
    if (last.spans) this.judged[this.record.number] = last.spans;
    else delete this.judged[this.record.number];
    this.store();
  }

  move(steps) {
    this.position = Math.min(Math.max(this.position + steps, 0), this.queue.records.length - 1);
    this.store();
  }

  // Accept the labels as they stand, and go to the next record that is still open.
  confirm() {
    this.set(this.spans);
    const isOpen = (record) => !(record.number in this.judged);
    const records = this.queue.records;
    const later = records.findIndex((record, index) => index > this.position && isOpen(record));
    const next = later >= 0 ? later : records.findIndex(isOpen);
    if (next >= 0) this.move(next - this.position);
  }

  load() {
    try {
      const stored = JSON.parse(localStorage.getItem(this.queue.storageKey)) ?? {};
      this.judged = stored.judged ?? {};
      this.position = Math.max(this.queue.records.findIndex((record) => record.number === stored.number), 0);
    } catch {
      this.isStored = false; // a private window, or a frame in a notebook
    }
  }

  store() {
    try {
      const stored = { judged: this.judged, number: this.record.number };
      localStorage.setItem(this.queue.storageKey, JSON.stringify(stored));
    } catch {
      this.isStored = false;
    }
  }

  // The judged records as native JSON Lines. `checked` says that an empty answer is meant.
  file() {
    const line = (record) => ({ ...record.line, ...this.labelsOf(record), checked: true });
    return this.judgedRecords.map((record) => `${JSON.stringify(line(record))}\n`).join("");
  }

  labelsOf(record) {
    const spans = this.judged[record.number];
    const { kind } = this.queue;
    const { offsets } = record.line;
    if (kind === "class") return { label: spans[0][2] };
    if (kind === "classes") return { labels: spans.map((span) => span[2]).sort() };
    if (kind === "spans") {
      const located = ([start, end, label]) => ({ start: offsets[start][0], end: offsets[end - 1][1], label });
      return { spans: spans.map(located) };
    }
    // A token in no span has an unknown tag, and a character in no word is a word by itself.
    const tags = offsets.map(() => (kind === "words" ? "S" : null));
    for (const [start, end, label] of spans) {
      if (kind === "tags") tags.fill(label, start, end);
      else if (end - start > 1) tags.splice(start, end - start, "B", ...Array(end - start - 2).fill("I"), "E");
    }
    return { tags };
  }
}
