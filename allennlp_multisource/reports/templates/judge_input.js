// The judge's keys, buttons and selections.
/* global Judgements, JudgeView */

function startJudging(panel, queue) {
  const judgements = new Judgements(queue);
  const view = new JudgeView(panel, judgements, act);
  const newType = view.part("type");

  function act(change) {
    change();
    view.draw();
    panel.focus({ preventScroll: true });
  }

  function save() {
    if (!judgements.judgedRecords.length) return;
    const href = URL.createObjectURL(new Blob([judgements.file()], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: "judged.jsonl" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  function addSelection() {
    if (!view.selection) return;
    const span = [...view.selection, queue.labels[newType.selectedIndex]];
    judgements.add(span);
    view.focusOn(span);
    view.anchor = view.cursor = null;
  }

  // Step through the types: of the span to add while text is selected, and else of the row in focus.
  function nextType(step) {
    const after = (index) => (index + step + queue.labels.length) % queue.labels.length;
    const span = view.rows[view.row];
    if (view.selection) newType.selectedIndex = after(newType.selectedIndex);
    else if (span && !view.isDocument) view.retype(span, queue.labels[after(queue.labels.indexOf(span[2]))]);
  }

  function moveCursor(toTheRight, extending) {
    if (view.isDocument) return;
    const step = toTheRight === (getComputedStyle(view.part("text")).direction === "ltr") ? 1 : -1;
    const last = judgements.record.line.tokens.length - 1;
    view.cursor = view.cursor === null ? 0 : Math.min(Math.max(view.cursor + step, 0), last);
    if (!extending || view.anchor === null) view.anchor = view.cursor;
  }

  // Widen what the mouse selected to whole tokens. A click selects one.
  function selectWithMouse(event) {
    const selection = getSelection();
    const range = selection.rangeCount ? selection.getRangeAt(0) : null;
    const isTouched = (token) => {
      if (!range || range.collapsed) return token === event.target;
      const inside = range.cloneRange();
      if (!token.contains(inside.startContainer)) inside.setStart(token, 0);
      if (!token.contains(inside.endContainer)) inside.setEnd(token, token.childNodes.length);
      return range.intersectsNode(token) && inside.toString() !== "";
    };
    const tokens = [...view.part("text").querySelectorAll("[data-token]")].filter(isTouched);
    if (!tokens.length) return;
    act(() => ([view.anchor, view.cursor] = [tokens[0], tokens.at(-1)].map((each) => Number(each.dataset.token))));
  }

  function toggleOverlaps() {
    if (queue.kind === "spans") judgements.allowsOverlaps = !judgements.allowsOverlaps;
  }

  const buttons = {
    confirm: () => judgements.confirm(),
    next: () => judgements.move(1),
    previous: () => judgements.move(-1),
    reopen: () => judgements.set(null),
    undo: () => judgements.undo(),
    add: addSelection,
    overlaps: toggleOverlaps,
    save,
  };
  const keys = {
    enter: buttons.confirm,
    n: buttons.next,
    p: buttons.previous,
    r: buttons.reopen,
    u: buttons.undo,
    a: buttons.add,
    o: buttons.overlaps,
    s: buttons.save,
    t: (event) => nextType(event.shiftKey ? -1 : 1),
    " ": () => view.rows.length && judgements.toggle(view.rows[view.row]),
    arrowdown: () => view.row++,
    arrowup: () => view.row--,
    arrowright: (event) => moveCursor(true, event.shiftKey),
    arrowleft: (event) => moveCursor(false, event.shiftKey),
    escape: () => (view.anchor = view.cursor = null),
  };

  function commandFor(event) {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey) return { z: buttons.undo, s: buttons.save }[key];
    const isForControl = event.target !== panel && (event.target.matches("select") || ["enter", " "].includes(key));
    if (event.altKey || isForControl) return undefined;
    const answer = /^\d$/.test(key) && view.answers[Number(key)];
    return answer ? () => judgements.set(answer.spans) : keys[key];
  }

  panel.addEventListener("keydown", (event) => {
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    act(() => command(event));
  });
  for (const [name, command] of Object.entries(buttons)) {
    view.part(name).addEventListener("click", () => act(command));
  }
  view.part("text").addEventListener("mouseup", selectWithMouse);
  newType.addEventListener("change", () => panel.focus({ preventScroll: true }));
  // The same report in another tab would otherwise write over this one's work.
  addEventListener("storage", (event) => {
    if (event.key !== queue.storageKey) return;
    judgements.load();
    view.draw();
  });
  view.draw();
  panel.hidden = false;
}

const judgePanel = document.getElementById("judge");
if (judgePanel) startJudging(judgePanel, JSON.parse(document.getElementById("judge-queue").textContent));
