const data = JSON.parse(byId("data").textContent);
const { documents, cases } = data;
const DEFAULTS = { outcome: "errors", cause: "", type: "", genre: "", document: "", search: "" };
const CASES_AT_ONCE = 50;
const CONTEXT_WORDS = 14;
const CHAIN_NEIGHBOURS = 5;
let matching = [];

const textOf = (doc, [start, end]) => doc.words.slice(start, end).join("").trim();
const covers = (span, word) => Boolean(span) && span[0] <= word && word < span[1];
const isSame = (one, other) => Boolean(other) && one[0] === other[0] && one[1] === other[1];

// The stretches of text around the case's mentions, joined where they touch.
function stretches(item, length) {
  const spans = [item.anaphor, item.antecedent, item.gold].filter(Boolean);
  const joined = [];
  for (const [start, end] of spans.sort((one, other) => one[0] - other[0])) {
    const from = Math.max(start - CONTEXT_WORDS, 0);
    const to = Math.min(end + CONTEXT_WORDS, length);
    const last = joined.at(-1);
    if (last && from <= last[1] + CONTEXT_WORDS) last[1] = Math.max(last[1], to);
    else joined.push([from, to]);
  }
  return joined;
}

function context(item, doc) {
  const chain = doc.chains[item.chain] ?? [];
  const marksAt = (word) => [
    covers(item.anaphor, word) && "anaphor",
    covers(item.antecedent, word) && "chosen",
    chain.some((span) => covers(span, word)) && "gold",
  ].filter(Boolean).join(" ");
  const paragraph = element("p", "context");
  paragraph.dir = "auto";
  let shown = 0;
  for (const [from, to] of stretches(item, doc.words.length)) {
    if (from > shown) paragraph.append(element("span", "muted", shown ? ` [${from - shown} words] ` : "… "));
    for (let word = from, end; word < to; word = end) {
      const marks = marksAt(word);
      for (end = word + 1; end < to && marksAt(end) === marks && !doc.speakers[end]; ) end++;
      const turn = word > from ? word : Object.keys(doc.speakers).findLast((at) => at <= word);
      if (doc.speakers[turn]) paragraph.append(element("span", "speaker", `${doc.speakers[turn]}: `));
      const text = textOf(doc, [word, end]);
      paragraph.append(marks ? element("mark", marks, text) : text, doc.words[end - 1].endsWith(" ") ? " " : "");
    }
    shown = to;
  }
  if (shown < doc.words.length) paragraph.append(element("span", "muted", " …"));
  return paragraph;
}

function goldChain(item, doc) {
  const chain = doc.chains[item.chain];
  if (!chain) return element("aside", "chain", element("h3", "", "In no gold chain"));
  const place = Math.max(chain.findIndex((span) => span[1] > item.anaphor[0]), 0);
  const parts = [];
  chain.forEach((span, at) => {
    const marks = isSame(span, item.anaphor) ? "anaphor" : isSame(span, item.gold) ? "gold" : "";
    if (!at || marks || Math.abs(at - place) <= CHAIN_NEIGHBOURS) {
      parts.push(marks ? element("mark", marks, textOf(doc, span)) : textOf(doc, span));
    } else if (parts.at(-1) !== "…") parts.push("…");
  });
  const listed = parts.flatMap((part, at) => (at ? [" · ", part] : [part]));
  return element("aside", "chain", element("h3", "", `Gold chain of ${chain.length}`), ...listed);
}

// The pairs that the system can account for: the link that it made, and the one that it should have.
function decisions(item, doc) {
  return [
    ["Linked to", item.antecedent, item.chosen],
    ["Gold antecedent", item.gold, item.rejected],
  ].filter(([, span]) => span).map(([role, span, why]) => ({ title: `${role} “${textOf(doc, span)}”`, why }));
}

function account({ title, why }) {
  return element("section", "", element("h3", "", title), element("div", "scroll", ...evidence(why, data)));
}

function card(item) {
  const doc = documents[item.document];
  const place = element("span", "muted", ` · ${item.type} · ${doc.name}, word ${item.anaphor[0]}`);
  const text = element("div", "", context(item, doc));
  const made = decisions(item, doc);
  for (const { title, why } of made) {
    const score = why?.score ? `, score ${why.score}` : "";
    text.append(element("p", "decision", title, element("span", "muted", why ? `${score}: ${why.reason}` : "")));
  }
  if (item.note) text.append(element("p", "decision muted", item.note));
  const article = element(
    "article", "case",
    element("h2", "", item.cause ? `${item.outcome}: ${item.cause}` : item.outcome, place),
    element("div", "beside", text, goldChain(item, doc)),
  );
  const explained = made.filter(({ why }) => why && why.path.length + why.values.length);
  if (explained.length) {
    const details = element("details", "why", element("summary", "decision", "Why"));
    const fill = () => details.append(element("div", "beside", ...explained.map(account)));
    details.addEventListener("toggle", fill, { once: true });
    article.append(details);
  }
  return article;
}

function showMore() {
  const list = byId("cases");
  list.append(...matching.slice(list.children.length, list.children.length + CASES_AT_ONCE).map(card));
  byId("more").hidden = list.children.length >= matching.length;
  byId("count").textContent = `Showing ${list.children.length} of ${matching.length}`;
}

// The table counts what the other filters let through, and marks the chosen cause and type.
function summarise(inScope, chosenDocuments, filters) {
  for (const cell of byId("summary").querySelectorAll("[data-cause]")) {
    const { cause, type } = cell.dataset;
    const count = inScope.filter((item) => item.cause === cause && ["", item.type].includes(type)).length;
    cell.replaceChildren(count ? element("button", "link", count) : "0");
    cell.ariaCurrent = cause === filters.cause && type === filters.type;
  }
  for (const cell of byId("summary").querySelectorAll("[data-total]")) {
    const sum = (key) => chosenDocuments.reduce((total, doc) => total + doc.accuracy[cell.dataset.type || "all"][key], 0);
    const share = sum("anaphors") ? ((100 * sum("resolved")) / sum("anaphors")).toFixed(1) : "";
    cell.textContent = cell.dataset.total === "anaphors" ? sum("anaphors") : share;
  }
  const scope = [filters.document || filters.genre, filters.search.trim() && `mentions with “${filters.search.trim()}”`];
  byId("summary").caption.textContent = scope.some(Boolean) ? `Only ${scope.filter(Boolean).join(", ")}` : "";
}

// The address holds the filters, and the menus, the table and the list all follow it.
function show() {
  const filters = { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  const allows = (id, value) => ["", value].includes(filters[id]);
  const ofGenre = documents.filter((doc) => allows("genre", doc.genre));
  byId("document").replaceChildren(new Option("all", ""), ...ofGenre.map(({ name }) => new Option(name, name)));
  for (const [id, usual] of Object.entries(DEFAULTS)) {
    if (byId(id).value !== filters[id]) byId(id).value = filters[id];
    if (byId(id).selectedIndex < 0) byId(id).value = filters[id] = usual; // As for a document of another genre.
  }
  const chosen = new Set(ofGenre.filter((doc) => allows("document", doc.name)));
  const wanted = filters.search.trim().toLowerCase();
  const inScope = cases.filter((item) => {
    const doc = documents[item.document];
    return chosen.has(doc)
      && (filters.outcome === "errors" ? item.outcome !== "right" : allows("outcome", item.outcome))
      && [item.anaphor, item.antecedent, item.gold].some((span) => span && textOf(doc, span).toLowerCase().includes(wanted));
  });
  summarise(inScope, [...chosen], filters);
  matching = inScope.filter((item) => allows("cause", item.cause) && allows("type", item.type));
  byId("cases").replaceChildren();
  showMore();
}

// Typing replaces the last entry of the history, so that Back does not undo it a letter at a time.
function filter(changes, isTyping) {
  const values = Object.keys(DEFAULTS).map((id) => [id, changes[id] ?? byId(id).value]);
  const address = `#${new URLSearchParams(values.filter(([id, value]) => value !== DEFAULTS[id]))}`;
  history[isTyping ? "replaceState" : "pushState"](null, "", address);
  show();
  byId("status").scrollIntoView({ block: "nearest" });
}

byId("filters").addEventListener("input", ({ target }) => filter({}, target.id === "search"));
byId("more").addEventListener("click", showMore);
byId("summary").addEventListener("click", ({ target }) => target.matches("button") && filter(target.parentNode.dataset));
addEventListener("popstate", show);
show();
