// Users' words reach the page only as text nodes, never as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(className, label, action) {
  const made = element("button", className, label);
  made.addEventListener("click", action);
  return made;
}

// One document's state, made on the first click in it.
class View {
  constructor(section) {
    this.section = section;
    this.panel = section.querySelector(".why");
    this.hint = [...this.panel.childNodes];
    Object.assign(this, JSON.parse(section.querySelector(".links").textContent)); // links, features, values, speakers
    this.showsEvidence = false;
    this.parts = []; // A mention that crosses another has several.
    for (const part of section.querySelectorAll(".mention")) {
      (this.parts[part.dataset.mention] ??= []).push(part);
    }
  }

  chain(number) {
    return [...this.parts.keys()].filter((at) => this.parts[at][0].dataset.chain === number);
  }

  words(mention) {
    const text = this.parts[mention].map((part) => part.textContent).join("");
    return `“${text.length > 80 ? `${text.slice(0, 77)}…` : text}”`;
  }

  clear() {
    for (const marked of this.section.querySelectorAll(".in-chain, .runner-up, .selected")) {
      marked.classList.remove("in-chain", "chosen", "antecedent", "runner-up", "selected");
    }
    this.section.classList.remove("choosing");
    this.panel.replaceChildren(...this.hint);
  }

  // Light up the chain of a mention, and give what stands for it in the list of entities.
  light(mention) {
    const number = this.parts[mention][0].dataset.chain;
    const chain = this.chain(number);
    const entity = this.section.querySelector(`.entity[data-chain="${number}"]`);
    this.section.classList.add("choosing");
    [entity, ...chain.flatMap((at) => this.parts[at])].forEach((one) => one.classList.add("in-chain"));
    return { number, chain, entity };
  }

  chooseQuotation(number) {
    this.clear();
    this.section.querySelectorAll(`[data-quotation="${number}"]`).forEach((part) => part.classList.add("selected"));
    this.section.classList.add("choosing");
    const mention = this.speakers[number]?.[1] ?? null;
    if (mention !== null) this.light(mention);
    this.panel.replaceChildren(element("h2", "", "Quotation"), this.saidBy(number));
  }

  saidBy(quotation) {
    if (!this.speakers[quotation]) return element("p", "speaker", "It is unsure who says this.");
    const [name, mention] = this.speakers[quotation];
    const who = mention === null ? element("b", "", name) : button("jump", name, () => this.choose(mention, true));
    return element("p", "speaker", "Said by ", who, ".");
  }

  choose(mention, scroll) {
    this.clear();
    const mark = (at, name) => this.parts[at].forEach((part) => part.classList.add(name));
    const { number, chain, entity } = this.light(mention);
    const quotation = this.parts[mention][0].closest(".quotation");
    // A mention that chose no antecedent is in its chain because another chose it.
    const own = this.links.filter(({ anaphor }) => anaphor === mention);
    const links = own.length ? own : this.links.filter(({ antecedent }) => antecedent === mention).slice(0, 1);

    for (const { antecedent, runnerUp } of own) {
      mark(antecedent, "antecedent");
      if (runnerUp && runnerUp[0] !== null) mark(runnerUp[0], "runner-up");
    }
    mark(mention, "chosen");
    this.panel.replaceChildren(
      element("h2", "", `${number} · ${entity.querySelector(".name").textContent}`),
      this.steps(chain, chain.indexOf(mention)),
      ...(quotation ? [this.saidBy(quotation.dataset.quotation)] : []),
      ...(own.length ? [] : [element("p", "", `${this.words(mention)} has no antecedent.`)]),
      ...links.flatMap((link) => this.account(link)),
    );
    if (scroll) {
      this.parts[mention][0].scrollIntoView({ block: "center" });
      this.parts[mention][0].focus({ preventScroll: true });
    }
  }

  steps(chain, place) {
    this.step = (by) => this.choose(chain.at((place + by) % chain.length), true);
    return element(
      "nav",
      "",
      element("span", "muted", `Mention ${place + 1} of ${chain.length}`),
      button("previous", "Previous", () => this.step(-1)),
      button("next", "Next", () => this.step(1)),
    );
  }

  account(link) {
    const jump = (at) => button("jump", this.words(at), () => this.choose(at, true));
    const chance = link.probability === null ? "" : ` with probability ${link.probability.toFixed(2)}`;
    const shown = [element("p", "link", jump(link.anaphor), " is linked to ", jump(link.antecedent), `${chance}.`)];
    if (link.sentences.length) shown.push(element("p", "plain", link.sentences.join(" ")));
    if (link.runnerUp) {
      const [mention, words, lost] = link.runnerUp;
      shown.push(element("p", "rival", "The runner-up was ", mention === null ? `“${words}”` : jump(mention), lost));
    }
    shown.push(element("p", "muted reason", link.reason));
    if (link.steps.length) shown.push(element("ol", "", ...link.steps.map((step) => element("li", "", step))));
    return [...shown, ...this.evidence(link)];
  }

  // The full table, the weightiest first, folded away. It stays open from one mention to the next.
  evidence({ table: [features, values, shares], baseline }) {
    if (!values.length) return [];
    const signed = (share) => (share === null ? "" : `${share < 0 ? "−" : "+"}${Math.abs(share / 100).toFixed(2)}`);
    const row = (tag, ...cells) => element("tr", "", ...cells.map((cell, at) => element(tag, at === 2 ? "number" : "", cell)));
    const named = (name, meaning) => element("div", "", element("code", "", name), element("small", "muted", meaning));
    const rows = this.features[features]
      .map((name, at) => [name, this.values[values[at]], shares[at]])
      .sort((one, other) => Math.abs(other[2]) - Math.abs(one[2]))
      .map(([name, value, share]) => row("td", named(name, descriptions.get(name) ?? ""), value, signed(share)));
    if (baseline !== null) rows.push(row("td", named("baseline", "The score before any evidence."), "", signed(100 * baseline)));
    const table = element("table", "", row("th", "Feature", "Value", "Adds"), ...rows);
    const details = element("details", "", element("summary", "", `All the evidence (${values.length})`), table);
    details.open = this.showsEvidence;
    details.addEventListener("toggle", () => (this.showsEvidence = details.open));
    return [details];
  }
}

const descriptions = new Map(Object.entries(JSON.parse(document.getElementById("descriptions").textContent)));
const views = new Map();
let current = null;

function act(target) {
  const section = target.closest(".document");
  if (!section) return;
  if (!views.has(section)) views.set(section, new View(section));
  if (current !== views.get(section)) current?.clear();
  current = views.get(section);
  const mention = target.closest(".mention");
  const entity = target.closest(".entity");
  const quotation = target.closest(".quotation");
  if (mention) current.choose(Number(mention.dataset.mention), false);
  else if (quotation) current.chooseQuotation(quotation.dataset.quotation);
  else if (entity) current.choose(current.chain(entity.dataset.chain)[0], true);
  else if (target.closest(".text")) current.clear();
}

document.addEventListener("click", (event) => act(event.target));

document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "Escape") current?.clear();
  if (!event.target.matches(step ? ".mention" : ".mention, .quotation") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key !== "Enter" && event.key !== " " && !step) return;
  event.preventDefault();
  act(event.target);
  if (step) current.step(step);
});

document.addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const item of target.closest(".entities").querySelectorAll("li")) {
    item.hidden = ![...item.querySelectorAll(".name, .also")].some((one) => one.textContent.toLowerCase().includes(wanted));
  }
});
