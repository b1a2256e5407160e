"use strict";

const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);
const LONGEST_BOXED = 3000;

/** The transcripts and their texts are most of the page, so they are parsed only when needed. */
const bulk = () => (bulk.parsed ??= JSON.parse(byId("bulk").textContent));
const transcriptOf = (number) => bulk().transcripts[number];
const text = (number) => DATA.texts[number] ?? bulk().texts[number - DATA.texts.length];

const thousands = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;

/** An element. Strings among its children become text nodes, so they are never read as markup. */
function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) {
    if (child) element.append(...(typeof child === "string" ? unbroken(child) : [child]));
  }
  return element;
}

/** A text with each id in a box of its own, so that a narrow screen wraps around it. */
function unbroken(content) {
  if (content.length > LONGEST_BOXED) return [content];
  return content.split(/("?\w[\w@.-]*["(),:=]*)/).map((part) =>
    /\w[\d_@]|\w-\d/.test(part) ? Object.assign(document.createElement("span"), { className: "id", textContent: part }) : part);
}

const tag = (name) => el("span", { className: `tag fill-${name}` }, name);
const muted = (...content) => el("p", { className: "muted" }, content);
const fold = (title, ...content) => el("details", {}, el("summary", {}, title), content);
const shortened = (content, most) => (content.length > most ? `${content.slice(0, most)}…` : content);

/** Names and their values, without those that have none. */
const facts = (pairs) =>
  el("dl", {}, pairs.map(([name, value]) => value && [el("dt", {}, name), el("dd", {}, value)]));

// A phone draws no scroll bar, so a table that is too wide says so.
for (const region of document.querySelectorAll(".scroll")) {
  const cue = el("p", { className: "scroll-cue", hidden: true }, "Scroll sideways for more columns →");
  region.before(cue);
  new ResizeObserver(() => (cue.hidden = region.scrollWidth <= region.clientWidth)).observe(region);
}
