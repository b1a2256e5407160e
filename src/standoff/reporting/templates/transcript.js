// A transcript, as both pages draw it.

const SPEAKERS = {
  system: "System", user: "User", assistant: "Agent", reasoning: "Agent's reasoning", judge: "Judge",
  side: "User (side answer)", gap: "Missing from the log", unread: "Not read", stop: "Cut off",
};
const FOLDED_PAST = { system: 400, call: 600, result: 1500 };
const LONG_TEXT = 4000;
const MOST_LINES = 60;
const CONTEXT = 120;
const MOST_PARTS = 25;

/** Steps as page_texts.py packs them. `link` is a call's turn, or the step that a result answers. */
const unpack = (steps) =>
  steps.map(([kind, content, tool = 0, failed, link], i) =>
    ({ number: i + 1, kind: text(kind), content: text(content), tool: text(tool), failed, link }));

/** JSON text with a line for each top-level field, and marks on those at `paths`.
 *  Values are not parsed, so long numbers keep their digits and a cut record still shows. */
function laidOut(content, paths = []) {
  if (!/^\s*(\[\s*)?\{\s*"/.test(content)) return content;
  const wanted = new Set(paths.map((path) => JSON.stringify(path)));
  const [parts, path, oneLine] = [[], [], !content.includes("\n")];
  let mark, markDepth, previous;
  for (let token of content.match(/"(?:[^"\\]|\\.)*"?|[{}[\],:]|\s+|[^"{}[\],:\s]+/g)) {
    const [top, blank, closes] = [path.length - 1, !token.trim(), token === "}" || token === "]"];
    const starts = !blank && !closes && ["{", "[", ","].includes(previous) && top >= 0;
    if (mark && path.length === markDepth && (closes || token === ",")) mark = null;
    if (oneLine && top === 0 && blank && ["{", "[", ","].includes(previous)) continue;
    if (oneLine && top === 0 && (starts || closes)) parts.push(closes ? "\n" : "\n  ");
    if (starts) {
      path[top] = typeof path[top] === "number" ? path[top] + 1 : token.slice(1, -1);
      if (!mark && wanted.has(JSON.stringify(path))) parts.push((mark = el("mark"))), (markDepth = path.length);
    }
    if (mark) mark.append(token);
    else if (typeof parts.at(-1) === "string") parts[parts.length - 1] += token;
    else parts.push(token);
    if (token === "{" || token === "[") path.push(token === "{" ? "" : -1);
    if (closes) path.pop();
    if (!blank) previous = token;
  }
  return parts;
}

/** Texts and marks, with each long text cut down to what stands beside a mark. */
function aroundMarks(parts) {
  return [parts].flat().slice(0, MOST_PARTS).map((part, i, all) => {
    if (typeof part !== "string") return el("mark", {}, shortened(part.textContent, FOLDED_PAST.call));
    if (part.length <= 3 * CONTEXT) return part;
    const [head, tail] = [part.slice(0, CONTEXT), i < all.length - 1 ? part.slice(-CONTEXT) : ""];
    return [head, el("small", {}, ` … ${plural(part.length - head.length - tail.length, "character")} … `), tail];
  });
}

const isLong = (kind, content) =>
  content.length > (FOLDED_PAST[kind] ?? LONG_TEXT) || content.split("\n", MOST_LINES + 1).length > MOST_LINES;

/** A step's text with marks among its `parts`. A long one shows what is near them, and folds the whole. */
function withMarks(kind, content, parts) {
  if (!isLong(kind, content)) return el("pre", {}, parts);
  return [el("pre", {}, aroundMarks(parts)), fold(`All ${plural(content.length, "character")}`, el("pre", {}, parts))];
}

const block = (kind, label, ...content) =>
  el("div", { className: `step ${kind}` }, el("div", { className: "who" }, label), content);

/** One step. With `paths` it is laid out, and those fields are marked. */
function drawStep({ number, kind, content, tool, failed, link }, paths) {
  const label = [
    `${number}. `,
    { call: "Call", result: "Result" }[kind] ?? SPEAKERS[kind] ?? kind,
    tool && [" ", el("code", {}, tool)],
    kind === "result" && link && `, to step ${link}`,
    failed && [" ", tag("error")],
  ];
  return block(kind, label, withMarks(kind, content, paths ? laidOut(content, paths) : content));
}

/** The steps, with a turn's calls in one box. `notes` gives what to put under a step, by number.
 *  The first `earlier` steps are folded away. */
function transcript(steps, notes = {}, earlier = 0) {
  const groups = [];
  for (const step of steps) {
    const last = groups.at(-1)?.at(-1);
    if (step.kind === "call" && last?.kind === "call" && last.link === step.link) groups.at(-1).push(step);
    else groups.push([step]);
  }
  const one = (step) => {
    const drawn = Object.assign(drawStep(step), { id: `step-${step.number}`, tabIndex: -1 });
    if (notes[step.number]) drawn.append(el("div", { className: "note" }, notes[step.number]));
    return drawn;
  };
  const draw = (group) =>
    group.length > 1 ? block("together", `${group.length} calls in one turn`, group.map(one)) : one(group[0]);
  const before = groups.filter(([first]) => first.number <= earlier);
  return el("div", { className: "transcript" },
    earlier > 1 ? fold(`${plural(earlier, "step")} that the scenario supplies`, before.map(draw)) : before.map(draw),
    groups.slice(before.length).map(draw));
}

const goToStep = (number, label) =>
  el("button", { onclick: () => (byId(`step-${number}`).focus(), byId(`step-${number}`).scrollIntoView()) }, label);
