const main = document.querySelector("main");
const sections = [...document.querySelectorAll(".document")];
const titleOf = (section) => section.querySelector("h1").textContent;
const search = document.querySelector("#entities input");
const views = new Map();
let view = null; // The document that the panel shows.
let selected = null; // The element of a mention or a quotation.
let showsEvidence = false;

function button(className, label, action) {
  const made = element("button", className, ...[label].flat());
  made.addEventListener("click", action);
  return made;
}

// Blocks out of view have only an estimated height, so a long jump is corrected once it has landed.
function reveal(part) {
  part.scrollIntoView({ block: "nearest" });
  requestAnimationFrame(() => requestAnimationFrame(() => part.scrollIntoView({ block: "nearest" })));
}

// One document's data and elements, gathered when they are first needed.
class View {
  constructor(section) {
    this.section = section;
    Object.assign(this, JSON.parse(section.querySelector("script").textContent)); // entities, links, speakers, features, values
    this.parts = []; // A mention that crosses another has several.
    this.chains = this.entities.map(() => []);
    for (const part of section.querySelectorAll("[data-mention]")) {
      if (!this.parts[part.dataset.mention]) this.chains[part.dataset.chain - 1]?.push(Number(part.dataset.mention));
      (this.parts[part.dataset.mention] ??= []).push(part);
    }
    this.items = this.entities.map((entity, at) => this.item(entity, at));
  }

  entityOf(mention) {
    return this.parts[mention][0].dataset.chain - 1;
  }

  words(mention) {
    const letters = [...this.parts[mention].map((part) => part.textContent).join("")];
    return `“\u2068${letters.length > 60 ? `${letters.slice(0, 57).join("")}…` : letters.join("")}\u2069”`;
  }

  name(entity) {
    return this.entities[entity][0] ?? this.words(this.chains[entity][0]);
  }

  item([, kind, aliases, pronouns], at) {
    const [first] = this.parts[this.chains[at][0]];
    const label = [element("b", first.classList[1], at + 1), element("bdi", "name", this.name(at)), element("span", "muted", this.chains[at].length)];
    const also = [kind !== "other" && kind, aliases.join(", "), pronouns.join("/").replace(/\bi\b/, "I")].filter(Boolean).join(" · ");
    return element("li", "", button("entity", label, () => select(first)), element("span", "also muted", also));
  }

  mark(mention, name) {
    for (const part of this.parts[mention]) part.classList.add(name);
  }

  light(entity) {
    for (const mention of this.chains[entity]) this.mark(mention, "in-chain");
    this.items[entity].firstChild.classList.add("in-chain");
  }

  // A link to a mention's place, which keeps the selection.
  show(label, mention, outline = "") {
    return button(`link ${outline}`, label, () => reveal(this.parts[mention][0]));
  }

  saidBy(quotation) {
    const [name, mention] = this.speakers[quotation.dataset.quotation] ?? [];
    if (!name) return element("p", "speaker", "It is unsure who says this.");
    const isBoxed = this.parts[mention]?.[0].matches(".mention");
    return element("p", "speaker", "Said by ", isBoxed ? button("link", name, () => select(this.parts[mention][0])) : name, ".");
  }

  quotation(part) {
    const number = part.dataset.quotation;
    for (const one of this.section.querySelectorAll(`[data-quotation="${number}"]`)) one.classList.add("chosen");
    const mention = this.speakers[number]?.[1];
    if (this.parts[mention]?.[0].matches(".mention")) this.light(this.entityOf(mention));
    return [element("h2", "", "Quotation"), this.saidBy(part)];
  }

  mention(part) {
    const mention = Number(part.dataset.mention);
    const entity = this.entityOf(mention);
    const [link] = this.links.filter((one) => one.mention === mention).sort((one, other) => other.score - one.score);
    const quotation = part.closest(".quotation");
    const outlines = [["chosen", "selected", mention]];
    if (link) outlines.push(["antecedent", "linked to", link.other]);
    if (link && link.rival !== null) outlines.push(["runner-up", "next best", link.rival]);
    this.light(entity);
    for (const [outline, , at] of outlines) this.mark(at, outline);
    return [
      element("h2", "", `${entity + 1} · `, element("bdi", "", this.name(entity))),
      ...(link ? this.reason(link) : [this.unlinked(mention, entity)]),
      ...(quotation ? [this.saidBy(quotation)] : []),
      element("p", "legend", ...outlines.map(([outline, label, at]) => this.show(label, at, outline))),
      ...(link ? [this.details(link)] : []),
    ];
  }

  // A mention that chose no antecedent is the first of its entity, or was chosen by another.
  unlinked(mention, entity) {
    const [chain, name, words] = [this.chains[entity], this.entities[entity][0], this.words(mention)];
    const link = this.links.find(({ other }) => other === mention);
    if (chain[0] === mention || !link) {
      const which = chain.length === 1 ? "only" : "first";
      return element("p", "verdict", `${words} is the ${which} mention of ${name ? `\u2068${name}\u2069` : "something that has no name here"}.`);
    }
    const other = button("link", this.words(link.mention), () => select(this.parts[link.mention][0]));
    return element("p", "verdict", `${words} is \u2068${this.name(entity)}\u2069. It was not linked by itself, but came along with `, other, ", which points to it.");
  }

  reason({ plain: [verdict, facts, rivalName], rival }) {
    const at = verdict.lastIndexOf(`${rivalName} (`);
    const said = rivalName ? [verdict.slice(0, at), this.show(rivalName, rival), verdict.slice(at + rivalName.length)] : [verdict];
    return [element("p", "verdict", ...said), element("ul", "facts", ...facts.map((fact) => element("li", "", fact)))];
  }

  // The field's terms and the numbers, folded away. They stay open from one mention to the next.
  details(link) {
    const reason = element("p", "reason", `Score ${link.score}: ${link.reason}`);
    const details = element("details", "", element("summary", "", "All the evidence"), reason, ...evidence(link, this));
    details.open = showsEvidence;
    details.addEventListener("toggle", () => (showsEvidence = details.open));
    return details;
  }
}

function filterEntities() {
  const wanted = search.value.trim().toLowerCase();
  for (const item of view.items) {
    item.hidden = ![...item.querySelectorAll(".name, .also")].some((one) => one.textContent.toLowerCase().includes(wanted));
  }
  const nothing = view.items.length ? `No entity matches “${search.value.trim()}”.` : "No two phrases were linked.";
  document.querySelector("#entities p").textContent = view.items.every((item) => item.hidden) ? nothing : "";
}

function follow(section) {
  if (section === view?.section) return;
  if (!views.has(section)) views.set(section, new View(section));
  view = views.get(section);
  const bySize = [...view.items.keys()].sort((one, other) => view.chains[other].length - view.chains[one].length);
  document.querySelector("#entities h2").textContent = sections.length > 1 ? `Entities of ${titleOf(section)}` : "Entities";
  document.querySelector("#entities ul").replaceChildren(...bySize.map((at) => view.items[at]));
  filterEntities();
}

function showList(isShown) {
  byId("list").ariaExpanded = document.body.classList.toggle("listing", isShown);
}

function chainOfSelected() {
  return selected?.matches(".mention") ? view.chains[selected.dataset.chain - 1] : [];
}

// Select a mention or a quotation, or with null, nothing.
function select(part) {
  const hadFocus = document.activeElement;
  for (const marked of document.querySelectorAll(".in-chain, .chosen, .runner-up")) {
    marked.classList.remove("in-chain", "chosen", "antecedent", "runner-up");
  }
  selected = part;
  if (part) follow(part.closest(".document"));
  const source = part && sections.length > 1 ? [element("p", "source muted", `In ${titleOf(view.section)}`)] : [];
  byId("why").replaceChildren(...source, ...(!part ? [] : part.matches(".mention") ? view.mention(part) : view.quotation(part)));
  byId("why").scrollTop = 0;
  const chain = chainOfSelected();
  byId("place").textContent = chain.length ? `${chain.indexOf(Number(part.dataset.mention)) + 1} of ${chain.length}` : "";
  byId("previous").disabled = byId("next").disabled = !chain.length;
  byId("close").disabled = !part;
  main.classList.toggle("choosing", Boolean(part));
  showList(false);
  if (!hadFocus.checkVisibility() || hadFocus.disabled) main.focus({ preventScroll: true });
  if (part) reveal(part);
}

function stepInChain(by) {
  const chain = chainOfSelected();
  select(view.parts[chain.at((chain.indexOf(Number(selected.dataset.mention)) + by) % chain.length)][0]);
}

// With nothing selected, a step starts from the first block in view.
function stepInText(by) {
  const stops = [...main.querySelectorAll(".mention, .quotation")];
  const isInView = (part) => part.closest(".block").getBoundingClientRect().bottom > 0;
  const next = selected ? stops[stops.indexOf(selected) + by] : stops.find(isInView);
  if (next) select(next);
}

main.addEventListener("click", ({ target }) => {
  const part = target.closest(".mention") ?? target.closest(".quotation");
  if (part && getSelection().isCollapsed) select(part);
});
main.addEventListener("keydown", (event) => {
  if (event.target !== main || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const along = chainOfSelected().length && { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (across) stepInText(selected?.matches(":dir(rtl)") ? -across : across);
  if (along) stepInChain(along);
  if (across || along) event.preventDefault();
});
main.addEventListener("scroll", () => {
  if (!selected) follow(sections.find((one) => one.getBoundingClientRect().bottom > 60) ?? view.section);
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && select(null));
byId("previous").addEventListener("click", () => stepInChain(-1));
byId("next").addEventListener("click", () => stepInChain(1));
byId("close").addEventListener("click", () => select(null));
byId("list").addEventListener("click", () => showList());
search.addEventListener("input", filterEntities);

// Sections are written one at a time, so only the finished page can list them.
byId("contents").hidden = sections.length < 2;
sections.forEach((section, at) => {
  section.id = `document-${at + 1}`;
  const anchor = Object.assign(element("a", "", titleOf(section)), { href: `#${section.id}` });
  anchor.addEventListener("click", () => select(null));
  byId("contents").lastChild.append(element("li", "", anchor));
});
if (sections.length) follow(sections[0]);
if (location.hash) byId(location.hash.slice(1))?.scrollIntoView();
