// Typeset each answer with a TeX parser of its own, so that one student's macros cannot reach another's.
// The packages that add links or styles, or that load more code, are left out.
const PACKAGES = [
  "base", "ams", "amscd", "boldsymbol", "braket", "cancel", "cases", "color", "mathtools", "newcommand",
  "noundefined", "textmacros", "upgreek", "verb",
];

function typeset(scopes) {
  const output = new MathJax._.output.svg_ts.SVG({ fontCache: "local" });
  const parser = () => MathJax._.mathjax.mathjax.document(document, {
    InputJax: new MathJax._.input.tex_ts.TeX({ packages: PACKAGES }),
    OutputJax: output,
    enableMenu: false,
    enableAssistiveMml: false,
  });
  document.head.append(output.styleSheet(parser()));

  function render(scope) {
    if (!scopes.delete(scope)) return;
    const own = parser();
    for (const span of scope.querySelectorAll(".tex")) {
      span.title = span.textContent;
      try {
        const formula = own.convert(span.title, { display: span.classList.contains("display") });
        if (!formula.querySelector("[data-mjx-error]")) span.replaceChildren(formula);
      } catch {
        // A formula that cannot be typeset stays as the student typed it.
      }
    }
  }

  // What is on the screen goes first, and the rest follows while the page stays usable.
  const observer = new IntersectionObserver((seen) => seen.forEach((each) => each.isIntersecting && render(each.target)));
  scopes.forEach((scope) => observer.observe(scope));
  (function next() {
    if (!scopes.size) return document.body.classList.add("typeset");
    render(scopes.values().next().value);
    setTimeout(next);
  })();
}

window.MathJax = {
  startup: {
    typeset: false,
    pageReady: () => typeset(new Set(document.querySelectorAll(".scope"))),
  },
};
