const byId = (id) => document.getElementById(id);
const { documents, cases, strings } = JSON.parse(byId("data").textContent);
const CASES_AT_ONCE = 50;
const CONTEXT_WORDS = 14;
const CHAIN_NEIGHBOURS = 5;
let matching = [];

// Strings are appended as text nodes, so a document's words never become markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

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
  const section = element("section", "", element("h3", "", title));
  if (why.path.length) {
    section.append(element("ol", "path", ...why.path.map((step) => element("li", "", strings[step]))));
  }
  if (why.evidence.length) {
    const row = (tag, feature, value, share) =>
      element("tr", "", element(tag, "", feature), element(tag, "", value), element(tag, "number", share));
    const table = element("table", "evidence", row("th", "Feature", "Value", "Contribution"));
    for (let at = 0; at < why.evidence.length; at += 3) {
      table.append(row("td", ...why.evidence.slice(at, at + 3).map((place) => strings[place])));
    }
    if (strings[why.baseline]) table.append(row("td", "(baseline)", "", strings[why.baseline]));
    section.append(element("div", "scroll", table));
  }
  return section;
}

function card(item) {
  const doc = documents[item.document];
  const place = element("span", "muted", ` · ${item.type} · ${doc.name}, word ${item.anaphor[0]}`);
  const text = element("div", "", context(item, doc));
  const made = decisions(item, doc);
  for (const { title, why } of made) {
    const score = why && strings[why.score] ? `, score ${strings[why.score]}` : "";
    text.append(element("p", "decision", title, element("span", "muted", why ? `${score}: ${strings[why.reason]}` : "")));
  }
  if (item.note) text.append(element("p", "decision muted", item.note));
  const article = element(
    "article", "case",
    element("h2", "", item.cause ? `${item.outcome}: ${item.cause}` : item.outcome, place),
    element("div", "beside", text, goldChain(item, doc)),
  );
  const explained = made.filter(({ why }) => why && why.path.length + why.evidence.length);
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

function applyFilters() {
  const allows = (id, value) => ["", value].includes(byId(id).value);
  const wanted = byId("search").value.trim().toLowerCase();
  matching = cases.filter((item) => {
    const doc = documents[item.document];
    return (byId("outcome").value === "errors" ? item.outcome !== "right" : allows("outcome", item.outcome))
      && allows("cause", item.cause) && allows("type", item.type)
      && allows("genre", doc.genre) && allows("document", doc.name)
      && [item.anaphor, item.antecedent, item.gold].some((span) => span && textOf(doc, span).toLowerCase().includes(wanted));
  });
  byId("cases").replaceChildren();
  showMore();
}

byId("filters").addEventListener("input", applyFilters);
byId("more").addEventListener("click", showMore);
byId("summary").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  const chosen = { outcome: "errors", genre: "", document: "", search: "", ...target.dataset };
  for (const [id, value] of Object.entries(chosen)) byId(id).value = value;
  applyFilters();
});
applyFilters();
