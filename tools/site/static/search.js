// Searches the PASSAGES that tools/site/search.py wrote, and puts first the one that teaches the query.
(() => {
  const MOST_RESULTS = 40;
  const EXCERPT_WORDS = 36;
  const WEIGHT_OF_KIND = { chapter: 1, primer: 0.9, reference: 0.5 };

  // Lower case, no accents, no plural s, and American endings. "5.13" and "context_defect" are one word each.
  const words = (text) =>
    (text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/\d+(\.\d+)+|[\p{L}\p{N}_]+/gu) ?? []).map(
      (word) => word.replace(/(?<=..[^s])s$/, "").replace(/(?<=...i)s(?=e$|ed$|ing$|ation$)/, "z"),
    );
  const spaced = (text) => ` ${words(text).join(" ")} `;
  const count = (text, part) => text.split(part).length - 1;

  const passages = PASSAGES.map((passage) => ({
    ...passage,
    head: spaced(passage.heading),
    body: spaced(passage.text),
    terms: passage.introduces.map(spaced),
    taught: passage.teaches.map(spaced),
  }));

  function score(passage, query) {
    const phrase = ` ${query.join(" ")} `;
    if (passage.taught.includes(phrase)) return 200; // even if the passage has another name for the term
    // A word may be the start of a longer one, but a number must be whole.
    const starts = query.map((word) => (/\d$/.test(word) ? ` ${word} ` : ` ${word}`));
    if (!starts.every((start) => passage.head.includes(start) || passage.body.includes(start))) return 0;
    const points =
      (passage.terms.includes(phrase) ? 40 : passage.terms.some((term) => term.includes(phrase)) ? 15 : 0) +
      (passage.head.includes(phrase) ? 30 : 0) +
      (passage.head.startsWith(phrase) ? 10 : 0) +
      (5 * starts.filter((start) => passage.head.includes(start)).length) / starts.length +
      5 * Math.log1p(count(passage.body, phrase.trimEnd())) +
      1;
    return points * WEIGHT_OF_KIND[passage.kind];
  }

  function excerpt(text, query, isInHeading) {
    const pieces = text.split(" ");
    const matches = (piece) => words(piece).some((word) => query.some((start) => word.startsWith(start)));
    const whole = pieces.findIndex((_, i) => matches(pieces[i]) && query.every((start) =>
      spaced(pieces.slice(i, i + query.length).join(" ")).includes(` ${start}`)));
    const first = Math.max(0, (isInHeading ? 0 : whole < 0 ? pieces.findIndex(matches) : whole) - EXCERPT_WORDS / 3);
    const shown = pieces.slice(first, first + EXCERPT_WORDS);
    return [
      first ? "… " : "",
      ...shown.flatMap((piece) => [matches(piece) ? element("mark", {}, piece) : piece, " "]),
      first + EXCERPT_WORDS < pieces.length ? "…" : "",
    ];
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function show(text) {
    const query = words(text);
    const found = (query.length ? passages : [])
      .map((passage) => ({ ...passage, points: score(passage, query) }))
      .filter(({ points }) => points)
      .sort((a, b) => b.points - a.points);
    const tally = found.length > MOST_RESULTS ? `The first ${MOST_RESULTS} of ${found.length}` : found.length;
    document.querySelector("#search-results [role=status]").textContent = !query.length ? ""
      : found.length ? `${tally} found.` : "Nothing was found. Try fewer words, or the glossary.";
    document.querySelector("#search-results ul").replaceChildren(
      ...found.slice(0, MOST_RESULTS).map(({ url, page, heading, head, text }) =>
        element("li", {},
          element("a", { href: url }, heading),
          element("span", { className: "where" }, heading === page ? "" : page),
          element("p", { className: "context" }, ...excerpt(text, query, head.includes(` ${query.join(" ")}`))))),
    );
  }

  const field = document.getElementById("query");
  field.value = new URLSearchParams(location.search).get("q") ?? "";
  field.addEventListener("input", () => {
    history.replaceState(null, "", `?${new URLSearchParams({ q: field.value })}`);
    show(field.value);
  });
  show(field.value);
})();
