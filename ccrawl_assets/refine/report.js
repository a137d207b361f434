// Searches the sample. A page's text only ever becomes textContent.
const pages = JSON.parse(document.getElementById("pages").textContent).map(
  ([fate, value, language, crawl, url, chars, text]) =>
    ({ fate, value, language, crawl, url, chars, text, words: `${url}\n${text}`.toLowerCase() }));
const { words, fate, language, crawl } = document.getElementById("search").elements;
const [found, count, more] = ["found", "count", "more"].map(id => document.getElementById(id));
const AT_ONCE = 30;
let matches = [];

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function showMore() {
  for (const page of matches.slice(found.children.length, found.children.length + AT_ONCE)) {
    const facts = [page.fate, page.value, page.language, page.crawl, `${page.chars.toLocaleString("en")} characters`];
    const card = found.appendChild(element("div", ""));
    card.append(element("p", page.url, "url"), element("small", facts.filter(Boolean).join(" · ")));
    card.append(element("pre", page.text + (page.chars > page.text.length ? " …" : "")));
  }
  more.hidden = found.children.length >= matches.length;
}

function search() {
  const wanted = words.value.toLowerCase().split(/\s+/);
  const hasFate = page => ["", page.fate].includes(fate.value) || (fate.value == "removed" && page.fate != "kept");
  matches = pages.filter(page => hasFate(page) && ["", page.language].includes(language.value)
    && ["", page.crawl].includes(crawl.value) && wanted.every(word => page.words.includes(word)));
  count.textContent = `${matches.length.toLocaleString("en")} of ${pages.length.toLocaleString("en")} pages`;
  found.replaceChildren();
  showMore();
}

for (const select of [fate, language, crawl]) {
  const names = new Set(pages.map(page => page[select.name]).filter(name => name && name != "kept"));
  select.append(...[...names].sort().map(name => new Option(name, name)));
}
words.form.addEventListener("input", search);
words.form.addEventListener("submit", event => event.preventDefault());
more.addEventListener("click", showMore);
search();
