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
    this.links = JSON.parse(section.querySelector(".links").textContent);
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
    for (const marked of this.section.querySelectorAll(".in-chain")) {
      marked.classList.remove("in-chain", "chosen", "antecedent");
    }
    this.section.classList.remove("choosing");
    this.panel.replaceChildren(...this.hint);
  }

  choose(mention, scroll) {
    this.clear();
    const mark = (at, name) => this.parts[at].forEach((part) => part.classList.add(name));
    const number = this.parts[mention][0].dataset.chain;
    const chain = this.chain(number);
    const entity = this.section.querySelector(`.entity[data-chain="${number}"]`);
    // A mention that chose no antecedent is in its chain because another chose it.
    const own = this.links.filter(([anaphor]) => anaphor === mention);
    const links = own.length ? own : this.links.filter(([, to]) => to === mention).slice(0, 1);

    this.section.classList.add("choosing");
    entity.classList.add("in-chain");
    chain.forEach((at) => mark(at, "in-chain"));
    own.forEach(([, antecedent]) => mark(antecedent, "antecedent"));
    mark(mention, "chosen");
    this.panel.replaceChildren(
      element("h2", "", `${number} · ${entity.querySelector(".name").textContent}`),
      this.steps(chain, chain.indexOf(mention)),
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

  account([anaphor, antecedent, probability, reason, steps, evidence]) {
    const jump = (at) => button("jump", this.words(at), () => this.choose(at, true));
    const chance = probability === null ? "" : ` with probability ${probability.toFixed(2)}`;
    const shown = [
      element("p", "link", jump(anaphor), " is linked to ", jump(antecedent), `${chance}.`),
      element("p", "muted reason", reason),
    ];
    if (steps.length) shown.push(element("ol", "", ...steps.map((step) => element("li", "", step))));
    if (!evidence.length) return shown;
    const signed = (share) => (share === null ? "" : `${share < 0 ? "−" : "+"}${Math.abs(share).toFixed(2)}`);
    const row = (tag, cells) =>
      element("tr", "", ...cells.map((cell, at) => element(tag, at === 2 ? "number" : "", cell)));
    const rows = evidence.map(([feature, value, share]) => row("td", [feature, value, signed(share)]));
    return [...shown, element("table", "", row("th", ["Feature", "Value", "Adds"]), ...rows)];
  }
}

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
  if (mention) current.choose(Number(mention.dataset.mention), false);
  else if (entity) current.choose(current.chain(entity.dataset.chain)[0], true);
  else if (target.closest(".text")) current.clear();
}

document.addEventListener("click", (event) => act(event.target));

document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "Escape") current?.clear();
  if (!event.target.matches(".mention") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key !== "Enter" && event.key !== " " && !step) return;
  event.preventDefault();
  act(event.target);
  if (step) current.step(step);
});

document.addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const item of target.closest(".entities").querySelectorAll("li")) {
    item.hidden = !item.querySelector(".name").textContent.toLowerCase().includes(wanted);
  }
});
