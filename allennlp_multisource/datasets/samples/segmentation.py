"""Generates the segmentation samples: made-up sentences in the layout and formats of three corpora.

Each sentence is a template whose slots are filled at random. `forum` has a patient's questions, and
`pku` and `msr` have news. As in the real corpora the standards differ: only `msr` joins a family
name to the given name, and the news has full-width digits.
"""

import random
from collections.abc import Iterator, Sequence

from allennlp_multisource.datasets.samples.english import as_blocks, as_lines
from allennlp_multisource.runtime.schemes import Scheme, TokenSpan

Sentence = list[str]

# A slash in a choice separates words.
_SLOTS = {
    "who": "我 孩子 我/妈妈 我/爸爸 奶奶 爷爷 患者 宝宝 我/姐姐 家里/老人",
    "when": "昨天 今天 最近 上周 去年 半夜 早上 前天 这/几/天 饭/后",
    "part": "头 胃 腰 肩膀 膝盖 喉咙 胸口 小腿 后背 眼睛 耳朵 手腕 脖子 肚子",
    "feeling": "疼 痒 发麻 发胀 酸痛 不/舒服 红肿 刺痛",
    "symptom": "咳嗽 发烧 头晕 恶心 失眠 腹泻 出汗 乏力 心慌 呕吐 鼻塞 耳鸣 便秘 气短",
    "disease": "感冒 肺炎 胃炎 贫血 高血压 糖尿病 鼻炎 哮喘 湿疹 关节炎 胆/结石 支气管炎 颈椎病 中耳炎",
    "drug": "阿莫西林 布洛芬 维生素 胰岛素 止咳/糖浆 消炎药 中药 钙片 退烧药 眼药水 阿司匹林",
    "exam": "CT 血常规 心电图 胃镜 B超 核磁 胸片 尿检 肝功能",
    "ask": "怎么办 严重/吗 需要/手术/吗 要/住院/吗 能/治好/吗 是/什么/原因 多久/能/好 可以/停药/吗",
    "place": "北京 上海 广州 西安 成都 南京 武汉 山东 云南 河北 东北/地区 沿海/城市",
    "body": "政府 大学 银行 医院 公司 研究所 博物馆 委员会 工厂 图书馆 代表团",
    "act": "发展 建设 支持 改善 推动 加强 扩大 保护 研究 讨论 关注 调整",
    "topic": "经济 教育 农业 交通 环境 文化 科技 体育 旅游 贸易 公共/卫生 基础/设施 医疗/服务",
    "event": "会议 展览 比赛 论坛 演出 座谈会 运动会 新闻/发布会",
    "role": "记者 教授 市长 经理 工程师 主任 专家 医生",
    "family": "王 李 张 刘 陈 杨 赵 周",
    "given": "小明 建华 春梅 志远 丽娟 海涛 文静 国平",
}
_QUESTIONS = (
    "who when 开始 symptom ， part 也 有点 feeling ， 请问 ask ？",
    "医生 您好 ， who 今年 number 岁 ， 有 disease ， ask ？",
    "when 做 了 exam ， 医生 说 是 disease 。",
    "吃 了 number 天 drug ， 还是 symptom",
    "part feeling 已经 number 天 了 ， 没有 symptom 。",
    "disease 可以 吃 drug 吗 ？",
    "who 在 place 的 医院 检查 ， exam 结果 正常 。",
    "drug 每次 number mg ， 吃 完 以后 symptom ， ask",
)
_NEWS = (
    "place body 今年 继续 act topic 。",
    "role name 在 event 上 说 ， 我们 要 act topic 。",
    "第 number 届 topic event 昨天 在 place 举行 。",
    "去年 ， place 有 number 家 body 开始 act topic 。",
    "name 认为 ， topic 的 问题 已经 得到 关注 。",
    "这 是 body 最近 举办 的 一 次 event ， 共 有 number 人 参加 。",
)
_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")


def _sentences(corpus: str, part: str, count: int) -> list[Sentence]:
    """Return `count` sentences as lists of words. The names of the corpus and the part are the seed."""
    chance = random.Random(f"{corpus} {part}")

    def pick(choices: Sequence[str]) -> str:
        return choices[int(chance.random() * len(choices))]  # `random()` alone is stable across Pythons

    def fill(slot: str) -> str:
        if slot == "number":
            number = str(2 + int(chance.random() * 60))
            return number if corpus == "forum" else number.translate(_FULL_WIDTH)
        if slot == "name":
            return ("" if corpus == "msr" else "/").join([fill("family"), fill("given")])
        return pick(_SLOTS.get(slot, slot).split())

    templates = _QUESTIONS if corpus == "forum" else _NEWS
    return ["/".join(map(fill, pick(templates).split())).split("/") for _ in range(count)]


def _columns(sentences: list[Sentence]) -> str:
    """Return the text of a file with a character and its tag on each line."""

    def rows(word: str) -> Iterator[str]:
        return map("{}\t{}".format, word, Scheme.BIES.tags([TokenSpan(0, len(word), "")], len(word)))

    return as_blocks((row for word in words for row in rows(word)) for words in sentences)


def files() -> dict[str, str]:
    """Return the samples of `forum`, `pku` and `msr`, by name."""
    train = _sentences("forum", "train", 400)
    found = {
        "forum/forum_train.txt": _columns(train),
        "forum/forum_train_0.1.txt": _columns(train[::10]),
        "forum/forum_dev.txt": _columns(_sentences("forum", "dev", 50)),
        "forum/forum_test.txt": _columns(_sentences("forum", "test", 50)),
    }
    for corpus in ("pku", "msr"):
        source, stem = _sentences(corpus, "dev", 200), f"{corpus}/{corpus}"
        found[f"{stem}_dev.txt"] = _columns(source)
        found[f"{stem}_test_gold.utf8"] = as_lines(map("  ".join, _sentences(corpus, "test", 30)))
        found[f"{stem}_training_words.utf8"] = as_lines(sorted(set().union(*source)))
    return found
