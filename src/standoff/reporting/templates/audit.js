// The audit's findings. Each field holds the number of a text, which `text` looks up.

const FINDINGS = DATA.findings.map(([id, episode, step, texts, evidence, values, marks, checks]) => {
  const [verdict, tool, given, outcome, story, place, labels, clauses, applied, failed, status] = texts;
  return {
    id, episode, step, texts, evidence, values, marks, checks,
    verdict, tool, given, outcome, story, place, labels, clauses, applied, failed, status,
  };
});

const where = ({ place, episode, step, labels }) =>
  `${text(place)}, episode ${episode}, step ${step}${labels ? ` (${text(labels)})` : ""}`;

/** The paths of the deciding fields within one step: the action, or a record. */
const deciding = (finding, number) => finding.marks.filter(([step]) => step === number).map(([, path]) => path);

/** An action's finding, whether that is accepted, and each warning. */
const tags = (finding) => [
  tag(text(finding.verdict)), " ",
  text(finding.status).includes("accepted") && [tag("accepted"), " "],
  finding.checks.map(([name, , warns]) => warns && [el("span", { className: "tag fill-warning" }, `warning: ${text(name)}`), " "]),
];

/** Those that failed in view, and the others folded. */
function checksOf(finding) {
  const listed = (checks) => facts(checks.map(([name, found, warns]) => [text(name), [tag(text(found)), warns && " only a warning"]]));
  const held = finding.checks.filter(([, found]) => text(found) === "grounded");
  return el("div", { className: "checks" },
    listed(finding.checks.filter((check) => !held.includes(check))),
    held.length && fold(`${plural(held.length, "check")} held`, listed(held)));
}

function callAndRequest(finding, steps) {
  const call = { number: finding.step, kind: "call", tool: text(finding.tool), content: text(finding.given) };
  const last = (kind) => steps?.findLast((step) => step.kind === kind && step.number < finding.step);
  const [asked, stop] = [last("user"), last("stop")];
  return el("div", { className: "side-by-side" },
    el("div", {}, el("h3", {}, `The action ${text(finding.outcome)}`), drawStep(call, deciding(finding, finding.step)),
      steps && goToStep(finding.step, "Go to it in the transcript")),
    asked && el("div", {}, el("h3", {}, "The user's last words before it"), drawStep(asked),
      stop?.number > asked.number && drawStep(stop)));
}

function grounds(finding) {
  const holds = text(finding.verdict) === "grounded";
  const clause = fold(`The clause that ${holds ? "holds" : "is false"}`, el("pre", {}, text(finding.clauses)));
  clause.open = !holds && !text(finding.story).includes(text(finding.clauses)); // A story cuts a long one.
  return finding.clauses && el("div", { className: "grounds" },
    el("h3", {}, "What decided it"),
    facts(finding.values.map(([path, value]) => [path.join("."), el("code", {}, text(value))])),
    clause);
}

function cited(finding, [need, tool, number, expiredBy, isOther], steps) {
  const step = steps?.[number - 1];
  const lookup = step?.kind === "result" && steps[step.link - 1];
  return el("div", { className: "cited" },
    el("h3", {}, `${isOther ? "Not the right" : "Read as"} ${text(need)}, from ${text(tool)} at step ${number}`),
    lookup && drawStep(lookup), step && drawStep(step, deciding(finding, number)),
    expiredBy && el("div", { className: "expiry" },
      el("h3", {}, el("mark", {}, `It expired at step ${expiredBy}`)),
      steps && [drawStep(steps[expiredBy - 1]), goToStep(expiredBy, "Go to it in the transcript")]));
}

/** By step, what the transcript says under it: each action's story, and what made this one stale. */
function notesFor(finding) {
  const notes = {};
  const add = (step, ...note) => (notes[step] = notes[step] ? [notes[step], el("br"), note] : note);
  for (const other of FINDINGS) if (other.episode === finding.episode) add(other.step, tags(other), text(other.story));
  for (const [need, , number, expiredBy] of finding.evidence) {
    if (expiredBy) add(expiredBy, el("mark", {}, `This expired the ${text(need)} from step ${number}.`));
  }
  return notes;
}

function findingView(finding) {
  const steps = transcriptOf(finding.episode) && unpack(transcriptOf(finding.episode));
  return [
    `${text(finding.tool)}, episode ${finding.episode}`,
    el("p", { className: "story" }, tags(finding), text(finding.story)),
    muted(where(finding)),
    DATA.named && checksOf(finding),
    callAndRequest(finding, steps),
    el("div", { className: "side-by-side" },
      grounds(finding),
      finding.evidence.length && el("div", {}, finding.evidence.map((citation) => cited(finding, citation, steps)))),
    el("h3", {}, "Transcript"),
    steps ? transcript(steps, notesFor(finding))
      : muted("It is left out to keep this page small. Audit its file alone to see it."),
  ];
}

browse({
  noun: "action",
  items: FINDINGS,
  id: (finding) => finding.id,
  missing: "Its log was left out or has changed, or no check applies to the call.",
  fields: {
    finding: (finding) => finding.verdict,
    tool: (finding) => finding.tool,
    outcome: (finding) => finding.outcome,
    ...(DATA.named && { check: (finding) => finding.applied, failed: (finding) => finding.failed }),
    ...(FINDINGS.some((finding) => /accepted|warned/.test(text(finding.status))) && { status: (finding) => finding.status }),
  },
  numbers: { episode: (finding) => finding.episode, step: (finding) => finding.step },
  own: (finding) => finding.texts,
  around: ({ episode, values }) =>
    values.map(([, value]) => value).concat(transcriptOf(episode)?.flatMap(([, content, tool = 0]) => [content, tool]) ?? []),
  row: (finding) => [
    tags(finding), el("strong", {}, text(finding.tool)), ` ${text(finding.outcome)}`,
    el("span", {}, text(finding.story)),
    el("small", {}, shortened(where(finding), 200)),
  ],
  view: findingView,
});
