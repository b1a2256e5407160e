// The audit's findings. Each field holds the number of a text, which `text` looks up.

const FINDINGS = DATA.findings.map(([episode, step, texts, evidence, values]) => {
  const [verdict, tool, given, outcome, story, place, labels, clauses] = texts;
  return { episode, step, texts, evidence, values, verdict, tool, given, outcome, story, place, labels, clauses };
});

const where = ({ place, episode, step, labels }) =>
  `${text(place)}, episode ${episode}, step ${step}${labels ? ` (${text(labels)})` : ""}`;

/** The paths of the deciding fields within the action's arguments, or within a need's record. */
const deciding = (finding, name) => finding.values.filter(([path]) => path[0] === name).map(([path]) => path.slice(1));

function callAndRequest(finding, steps) {
  const call = { number: finding.step, kind: "call", tool: text(finding.tool), content: text(finding.given) };
  const asked = steps?.findLast((step) => step.kind === "user" && step.number < finding.step);
  return el("div", { className: "side-by-side" },
    el("div", {}, el("h3", {}, `The action ${text(finding.outcome)}`), drawStep(call, deciding(finding, "action")),
      steps && goToStep(finding.step, "Go to it in the transcript")),
    asked && el("div", {}, el("h3", {}, "The user's last words before it"), drawStep(asked)));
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

function cited(finding, [need, tool, number], steps) {
  const step = steps?.[number - 1];
  const lookup = step?.kind === "result" && steps[step.link - 1];
  return el("div", { className: "cited" },
    el("h3", {}, `Read as ${text(need)}, from ${text(tool)} at step ${number}`),
    lookup && drawStep(lookup), step && drawStep(step, deciding(finding, text(need))));
}

function findingView(finding) {
  const steps = transcriptOf(finding.episode) && unpack(transcriptOf(finding.episode));
  const judged = FINDINGS.filter((other) => other.episode === finding.episode);
  const notes = judged.map((other) => [other.step, [tag(text(other.verdict)), " ", text(other.story)]]);
  return [
    `${text(finding.tool)}, episode ${finding.episode}`,
    el("p", { className: "story" }, tag(text(finding.verdict)), " ", text(finding.story)),
    muted(where(finding)),
    callAndRequest(finding, steps),
    el("div", { className: "side-by-side" },
      finding.evidence.length && el("div", {}, finding.evidence.map((citation) => cited(finding, citation, steps))),
      grounds(finding)),
    el("h3", {}, "Transcript"),
    steps ? transcript(steps, Object.fromEntries(notes))
      : muted("It is left out to keep this page small. Audit its file alone to see it."),
  ];
}

browse({
  noun: "action",
  items: FINDINGS,
  id: (finding) => `${finding.episode}.${finding.step}`,
  fields: {
    finding: (finding) => finding.verdict,
    tool: (finding) => finding.tool,
    outcome: (finding) => finding.outcome,
  },
  own: (finding) => finding.texts,
  around: ({ episode, values }) =>
    values.map(([, value]) => value).concat(transcriptOf(episode)?.flatMap(([, content, tool = 0]) => [content, tool]) ?? []),
  row: (finding) => [
    tag(text(finding.verdict)), " ", el("strong", {}, text(finding.tool)), ` ${text(finding.outcome)}`,
    el("span", {}, text(finding.story)),
    el("small", {}, shortened(where(finding), 200)),
  ],
  view: findingView,
});
