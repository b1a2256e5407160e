const FIELDS = ["finding", "tool", "outcome"];

const tag = ({ finding }) => el("span", { className: `tag fill-${DATA.fills[finding]}` }, finding);

/** JSON text with a line for each top-level field. Values are not parsed, so long numbers keep their digits. */
function laidOut(text) {
  if (!text.startsWith("{")) return text;
  let depth = 0;
  return text.replace(/"(?:[^"\\]|\\.)*"|[{[]\s*|\s*[}\]]|,\s*/g, (token) => {
    const mark = token.trim();
    if (mark === "{" || mark === "[") return ++depth === 1 ? `${mark}\n  ` : token;
    if (mark === "}" || mark === "]") return --depth === 0 ? `\n${mark}` : token;
    return mark === "," && depth === 1 ? ",\n  " : token;
  });
}

// One finding

function drawStep([kind, tool, text, failed], number, finding) {
  const needs = finding.evidence.filter(([, , step]) => step === number).map(([need]) => need);
  const role = number === finding.step ? "action" : needs.length ? "cited" : "";
  const name = [`${number}. ${kind}`, tool, failed && "(error)", needs.length && `, read as ${needs.join(", ")}`];
  const label = el("small", {}, name.filter(Boolean).join(" ").replace(" ,", ","));
  const said = el("pre", {}, role ? laidOut(text) : text);
  const body = kind === "system" ? el("details", {}, el("summary", {}, label), said) : [label, said];
  return el("div", { className: `turn ${role}`, id: `step-${number}` }, body);
}

function explanation(finding, steps) {
  const records = finding.evidence.map(([need, tool, step]) => [
    el("p", {}, el("strong", {}, need), `, from ${tool} at step ${step} `,
      steps && el("button", { onclick: () => byId(`step-${step}`).scrollIntoView() }, "Go there")),
    steps && el("pre", {}, laidOut(steps[step - 1][2])),
  ]);
  return el("div", { className: "pinned" },
    el("p", {}, tag(finding), ` ${finding.story} The action ${finding.outcome}.`),
    el("p", { className: "muted" }, finding.where), records);
}

function showFinding(finding) {
  const steps = DATA.transcripts[finding.episode];
  const title = `${finding.tool}, episode ${finding.episode}`;
  if (!steps) {
    const absent = "The transcript is left out to keep this page small. Audit its file alone to see it.";
    return openViewer(title, explanation(finding), el("p", { className: "muted" }, absent));
  }
  openViewer(title, steps.map((step, i) => drawStep(step, i + 1, finding)));
  const action = byId(`step-${finding.step}`);
  action.append(explanation(finding, steps));
  action.scrollIntoView();
}

// The page

const form = byId("filters");
for (const name of FIELDS) {
  const values = [...new Set(DATA.findings.map((finding) => finding[name]))].sort();
  const options = values.map((value) => el("option", { value }, value));
  form.append(el("label", {}, name, el("select", { name }, el("option", { value: "" }, "all"), options)));
}
form.append(el("label", {}, "call or place holds", el("input", { name: "search", type: "search" })));

function refresh() {
  const filter = Object.fromEntries(new FormData(form));
  const words = filter.search.trim().toLowerCase();
  const shown = DATA.findings.filter(
    (finding) =>
      FIELDS.every((field) => !filter[field] || finding[field] === filter[field]) &&
      `${finding.call} ${finding.where}`.toLowerCase().includes(words),
  );
  const count = `${shown.length.toLocaleString("en")} action${shown.length === 1 ? "" : "s"}`;
  byId("matches").textContent = `${count}, the worst first.`;
  byId("finding-list").replaceChildren(
    pagedList(shown, (finding) =>
      el("button", { onclick: () => showFinding(finding) },
        tag(finding), " ", el("strong", {}, finding.call), ` ${finding.outcome}`,
        finding.finding !== "grounded" && el("small", {}, finding.story),
        el("small", {}, finding.where)), 25));
}
form.addEventListener("input", refresh);
form.addEventListener("submit", (event) => event.preventDefault());
refresh();

byId("counts")?.addEventListener("click", (event) => {
  const filter = event.target.closest("[data-filter]")?.dataset.filter;
  if (!filter) return;
  form.reset();
  for (const [name, value] of Object.entries(JSON.parse(filter))) form.elements[name].value = value;
  refresh();
  byId("actions").scrollIntoView();
});
