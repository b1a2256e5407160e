"use strict";

const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);

/** An element. Strings among its children become text nodes, so they are never read as markup. */
function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Shows content over the page. Escape closes it, and focus returns to where it was. */
function openViewer(title, ...content) {
  byId("viewer-title").textContent = title;
  byId("viewer-body").replaceChildren(el("div", {}, content));
  if (!byId("viewer").open) byId("viewer").showModal();
  byId("viewer").scrollTop = 0;
}

/** A list that draws its items a page at a time. */
function pagedList(items, draw, pageSize = 50) {
  const list = el("ul", { className: "list" });
  const more = el("button", { onclick: () => add()?.querySelector("button")?.focus() });
  function add() {
    const start = list.children.length;
    list.append(...items.slice(start, start + pageSize).map((item) => el("li", {}, draw(item))));
    const left = items.length - list.children.length;
    more.textContent = `Show more (${left.toLocaleString("en")} left)`;
    more.hidden = !left;
    return list.children[start];
  }
  add();
  return el("div", {}, list, more);
}

byId("viewer").addEventListener("click", (event) => {
  const box = byId("viewer").getBoundingClientRect();
  const outside = event.clientX < box.left || event.clientX > box.right;
  if (event.target === byId("viewer") && outside) byId("viewer").close();
});
