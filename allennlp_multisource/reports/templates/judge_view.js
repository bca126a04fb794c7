// Draws the record that is being judged. Users' text goes into the page as text nodes alone.
/* global sameSpan, distinctSpans */
/* exported JudgeView */

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class JudgeView {
  // `act` takes a function that changes something, calls it, and draws again.
  constructor(panel, judgements, act) {
    this.panel = panel;
    this.judgements = judgements;
    this.queue = judgements.queue;
    this.act = act;
    this.isDocument = this.queue.kind.startsWith("class");
    this.reset();
  }

  // Forget what belongs to one record: the row in focus, the selected tokens, and spans that were seen.
  reset() {
    this.number = this.judgements.record.number;
    this.row = 0;
    this.anchor = this.cursor = null;
    this.seen = [];
  }

  part(name) {
    return this.panel.querySelector(`#judge-${name}`);
  }

  // The selected tokens, as the first and the one after the last.
  get selection() {
    if (this.cursor === null) return null;
    return [Math.min(this.anchor, this.cursor), Math.max(this.anchor, this.cursor) + 1];
  }

  // The labels that can be ticked: every class, or each span that anyone gave.
  get rows() {
    const { record, spans } = this.judgements;
    if (this.isDocument) return this.queue.labels.map((label) => [0, 1, label]);
    const given = [...record.consensus, ...record.answers.flatMap((answer) => answer.spans)];
    this.seen = distinctSpans([...given, ...this.seen, ...spans]);
    return this.seen;
  }

  focusOn(span) {
    this.row = this.rows.findIndex((other) => sameSpan(span, other));
  }

  draw() {
    const { judgements } = this;
    if (this.number !== judgements.record.number) this.reset();
    const rows = this.rows;
    this.row = Math.max(Math.min(this.row, rows.length - 1), 0);
    const [total, done] = [this.queue.records.length, judgements.judgedRecords.length];
    const unit = this.isDocument ? "Document" : "Sentence";
    this.part("place").textContent = `${judgements.position + 1} of ${total}: ${unit} ${this.number}`;
    this.part("status").textContent = judgements.isJudged ? "judged" : "open";
    this.part("status").className = judgements.isJudged ? "flag trusted" : "chip none";
    this.part("left").textContent = `${total - done} left`;
    Object.assign(this.part("progress"), { max: total, value: done });
    Object.assign(this.part("save"), { textContent: `Save ${done} judged`, disabled: !done });
    this.part("undo").disabled = !judgements.history.length;
    this.part("overlaps").checked = judgements.allowsOverlaps;
    this.part("unstored").hidden = judgements.isStored;
    this.part("add").disabled = !this.selection;
    this.part("text").replaceChildren(...this.text(rows[this.row]));
    this.part("rows").replaceChildren(...rows.map((span, index) => this.rowOf(span, index)));
    this.part("answers").replaceChildren(...this.answers.map((answer, index) => this.answerOf(answer, index)));
    this.scrollToRow();
  }

  scrollToRow() {
    const [list, row] = [this.part("rows"), this.part("rows").children[this.row]];
    if (row) list.scrollTop = row.offsetTop - list.clientHeight / 2;
  }

  get answers() {
    const { record } = this.judgements;
    return [{ names: ["Consensus"], spans: record.consensus }, ...record.answers];
  }

  coloured(made, label) {
    made.style.setProperty("--hue", this.queue.hues[this.queue.labels.indexOf(label)] ?? 0);
    return made;
  }

  chip(label, text) {
    return this.coloured(element("bdi", { className: "chip" }, text), label);
  }

  wordsOf([start, end]) {
    return this.judgements.record.pieces.slice(2 * start + 1, 2 * end).join("");
  }

  // Odd pieces are tokens, and even ones are what lies between them.
  text(focused) {
    const { record, spans } = this.judgements;
    if (this.isDocument) return record.pieces;
    return record.pieces.map((piece, index) => {
      const covers = ([start, end]) => 2 * start < index && index < 2 * end;
      const made = element("span", {}, piece);
      const innermost = spans.findLast(covers);
      if (innermost) this.coloured(made, innermost[2]).classList.add("span");
      const ending = spans.filter((span) => 2 * span[1] - 1 === index).reverse();
      if (ending.length) made.dataset.labels = ending.map((span) => span[2] || "|").join(" ");
      if (index % 2) made.dataset.token = (index - 1) / 2;
      made.classList.toggle("focused", Boolean(focused && covers(focused)));
      made.classList.toggle("selected", Boolean(this.selection && covers(this.selection)));
      return made;
    });
  }

  rowOf(span, index) {
    const { judgements } = this;
    const toggle = () => {
      this.row = index;
      judgements.toggle(span);
    };
    const type = this.queue.kind === "class" ? "radio" : "checkbox";
    const box = element("input", { type, checked: judgements.has(span), onclick: () => this.act(toggle) });
    const words = this.isDocument ? this.chip(span[2], span[2]) : element("bdi", {}, this.wordsOf(span));
    const gave = this.answers.slice(1).filter((answer) => answer.spans.some((other) => sameSpan(span, other)));
    const names = element("small", {}, gave.flatMap((answer) => answer.names).join(", "));
    const row = element("li", { className: index === this.row ? "focused" : "" }, element("label", {}, box, words));
    if (!this.isDocument && span[2]) row.append(this.typeMenu(span));
    row.append(names);
    return row;
  }

  typeMenu(span) {
    const options = this.queue.labels.map((label) => element("option", { value: label }, label));
    const menu = element("select", { className: "chip", ariaLabel: "Type" }, ...options);
    menu.value = span[2];
    menu.onchange = () => this.act(() => this.retype(span, menu.value));
    return this.coloured(menu, span[2]);
  }

  retype(span, label) {
    const changed = [span[0], span[1], label];
    this.judgements.add(changed, span);
    this.seen = this.seen.filter((other) => !sameSpan(span, other));
    this.focusOn(changed);
  }

  answerOf(answer, index) {
    const describe = (span) => (this.isDocument ? span[2] : `${this.wordsOf(span)} ${span[2]}`.trim());
    const chips = answer.spans.map((span) => this.chip(span[2], describe(span)));
    const onclick = () => this.act(() => this.judgements.set(answer.spans));
    const key = index < 10 ? [element("kbd", {}, String(index))] : [];
    const names = element("b", {}, answer.names.join(", "));
    const none = element("span", { className: "chip none" }, "none");
    const button = element("button", { type: "button", onclick }, ...key, names, ...(chips.length ? chips : [none]));
    return element("li", { className: answer.flagged ? "flagged" : "" }, button);
  }
}
