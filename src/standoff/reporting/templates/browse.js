// The filters, the list and the viewer. The address holds their whole state.

const PAGE = 25;
const MOST_DRAWN = 1000;
const [form, viewer] = [byId("filters"), byId("viewer")];

const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of the present state with these changes. */
function addressWith(changes) {
  const kept = Object.entries({ ...state(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept)}`;
}

/** Whether each word is in one of some texts, given their numbers. */
function finder(search) {
  finder.texts ??= DATA.texts.concat(bulk().texts).map((content) => content.toLowerCase());
  const words = search.toLowerCase().match(/\S+/g) ?? [];
  const holders = words.map((word) => finder.texts.map((content) => content.includes(word)));
  return (...lists) => holders.every((holds) => lists.some((numbers) => numbers.some((n) => holds[n])));
}

/** The items that pass a test and then the others, and how many passed. */
function firstThose(items, test) {
  const parts = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return [parts[0].concat(parts[1]), parts[0].length];
}

/** Runs a page.
 *
 *  `items` come with the worst first. `fields` maps each filter to the number of a text, which
 *  holds an item's values, one on a line. `own` and `around` give the numbers of the texts that a
 *  search reads, and a match in `own` comes first. `lead` may name items to put first under some
 *  filters, as a test and its words. `numbers` gives what a search such as "episode 26" compares.
 *  `row` draws an item in the list, and `view` gives its title and content. `kinds` may be a
 *  shorter list than `items` that has all their values. `missing` says why a linked item may be gone.
 */
function browse({ noun, items, kinds = items, id, fields, own, around, numbers = {}, lead, row, view, missing }) {
  let drawnFor, shown, opened, openedFrom, typing;

  function select(filters) {
    const active = Object.entries(fields).filter(([name]) => filters[name]);
    const has = (values, value) => values === value || values.split("\n").includes(value);
    let found = !active.length ? items : items.filter((item) => active.every(([name, of]) => has(text(of(item)), filters[name])));
    let first = lead?.(filters);
    if (filters.search?.trim()) {
      const finds = finder(filters.search.toLowerCase().replace(/,?\s?\b([a-z]+)\s+(\d+)(?=,|\s|$)/g, (phrase, name, number) => {
        if (!Object.hasOwn(numbers, name)) return phrase;
        found = found.filter((item) => numbers[name](item) === Number(number));
        return " ";
      }));
      found = found.filter((item) => finds((item.own ??= own(item)), (item.around ??= around(item))));
      first ??= [(item) => finds(item.own), `with these words in the ${noun} itself, not only around it`];
    }
    const [ordered, count] = first ? firstThose(found, first[0]) : [found, 0];
    const order = count && count < found.length ? `. First the ${thousands(count)} ${first[1]}.` : ", the worst first.";
    return [ordered, plural(found.length, noun) + order];
  }

  function drawUpTo(count) {
    const list = byId("list");
    for (const item of shown.slice(list.children.length, count)) {
      list.append(el("li", {}, el("a", { href: addressWith({ open: id(item) }) }, row(item))));
    }
    const left = shown.length - list.children.length;
    Object.assign(byId("more"), { textContent: `Show more (${thousands(left)} left)`, hidden: !left });
  }

  function drawList(filters) {
    for (const control of form.querySelectorAll("[name]")) {
      const value = filters[control.name] ?? "";
      // A link may name a value that this page lacks, and the control must not then read "all".
      if (control.options && ![...control.options].some((o) => o.value === value)) control.add(new Option(value, value));
      if (control.value !== value) control.value = value;
    }
    [shown, byId("matches").textContent] = select(filters);
    byId("list").replaceChildren();
    drawUpTo(PAGE);
  }

  function drawViewer(open) {
    const item = items.find((candidate) => id(candidate) === open);
    const [title, ...content] = item ? view(item) : [`No such ${noun}`, muted(`This page does not hold ${open}. `, missing)];
    byId("viewer-title").textContent = title;
    byId("viewer-body").replaceChildren(el("div", {}, content));
    if (!viewer.open) viewer.showModal();
    viewer.scrollTop = 0;
    byId("viewer-title").focus();
  }

  function returnToRow() {
    const at = shown.findIndex((item) => id(item) === openedFrom);
    if (at < MOST_DRAWN) drawUpTo(at + 1);
    (byId("list").children[at]?.firstChild ?? byId("list-title")).focus();
  }

  function render() {
    const [{ open, ...filters }, key] = [state(), addressWith({ open: "" })];
    if (key !== drawnFor) drawList(filters);
    if (open && !opened) openedFrom = open;
    if (open && open !== opened) drawViewer(open);
    if (!open && opened) viewer.close(), returnToRow();
    [drawnFor, opened] = [key, open];
    for (const status of document.querySelectorAll(".copied")) status.replaceChildren();
  }

  function go(address, replace = false) {
    const url = location.href.split("#")[0] + (address === "#" ? "" : address);
    if (url !== location.href) history[replace ? "replaceState" : "pushState"](null, "", url);
    typing = false;
    render();
  }

  function goToList() {
    byId("list-title").focus({ preventScroll: true });
    byId("list-title").scrollIntoView();
  }

  for (const [name, of] of Object.entries(fields)) {
    const values = new Set([...new Set(kinds.map(of))].flatMap((lines) => text(lines).split("\n")));
    const options = [...values].filter(Boolean).sort().map((value) => new Option(value, value));
    form.append(el("label", {}, name, el("select", { name }, new Option("all", ""), options)));
  }
  form.append(el("label", {}, "search", el("input", { name: "search", type: "search" })));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    const typed = target.name === "search";
    go(addressWith({ [target.name]: target.value }), typed && typing); // One entry for a run of keys.
    typing = typed;
  });

  byId("more").onclick = () => {
    const next = byId("list").children.length;
    drawUpTo(next + PAGE);
    byId("list").children[next].firstChild.focus();
  };

  const figures = [...document.querySelectorAll("main a[href^='#']")];
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (figures.includes(link)) history.replaceState({ figure: figures.indexOf(link) }, "");
    go(link.getAttribute("href"));
    if (figures.includes(link)) goToList();
  });
  addEventListener("popstate", () => {
    typing = false;
    render();
    figures[history.state?.figure]?.focus();
  });

  const close = () => go(addressWith({ open: "" }));
  byId("close").onclick = close;
  viewer.addEventListener("close", () => opened && !viewer.open && close());
  // A drag that selects text may end outside the viewer, so a click must begin there too.
  const isOutside = ({ target, clientX: x, clientY: y }, box = viewer.getBoundingClientRect()) =>
    target === viewer && (x < box.left || x > box.right || y < box.top || y > box.bottom);
  let beganOutside;
  viewer.addEventListener("pointerdown", (event) => (beganOutside = isOutside(event)));
  viewer.addEventListener("click", (event) => beganOutside && isOutside(event) && close());

  render();
  if (location.hash && !opened && !history.state) goToList();
}

for (const button of document.querySelectorAll(".copy")) {
  button.onclick = async () => {
    const status = button.parentElement.querySelector(".copied");
    try {
      await navigator.clipboard.writeText(location.href);
      status.replaceChildren("Copied");
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      status.replaceChildren(el("input", { value: location.href, readOnly: true, ariaLabel: "The link to copy" }));
      status.firstChild.select();
    }
  };
}
