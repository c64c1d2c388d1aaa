// Fits each slide to the screen once its mathematics is typeset, and then starts reveal.js.
(() => {
  const [WIDTH, HEIGHT] = [1280, 720];
  const [LARGEST_TEXT, SMALLEST_TEXT] = [36, 26]; // pixels; smaller text cannot be read from the back
  const BOXES = ":scope > .container, :scope > .admonition, :scope > details, :scope > ul, :scope > ol, :scope > section";

  const fits = (slide) => slide.scrollHeight <= HEIGHT && slide.scrollWidth <= WIDTH;

  function shrinkText(slide) {
    for (let size = LARGEST_TEXT; size >= SMALLEST_TEXT; size -= 2) {
      slide.style.fontSize = `${size}px`;
      if (fits(slide)) return true;
    }
    return false;
  }

  // The panels are as large as the slide has room for. Two rows of them stand beside the text, and not above it.
  function fitFigure(slide, panels) {
    const isBeside = panels.children.length > 3;
    slide.classList.add("with-figure");
    slide.classList.toggle("figure-beside", isBeside);
    for (let width = isBeside ? 0.72 * WIDTH : WIDTH; width > 0.3 * WIDTH; width -= 20) {
      slide.style.setProperty("--figure-width", `${width}px`);
      if (fits(slide)) return;
    }
  }

  // Moves the last paragraphs or items to a new slide, inside copies of the boxes that held them.
  function split(slide) {
    const next = slide.cloneNode(false);
    next.append(slide.querySelector("h2").cloneNode(true));
    let [from, to] = [slide, next];
    const content = (box) => [...box.children].filter((child) => !child.matches("h2, summary, .admonition-title, span"));
    while (content(from).length === 1 && from.querySelector(BOXES)) {
      from = content(from)[0];
      to = to.appendChild(from.cloneNode(false));
      to.removeAttribute("id");
      const title = from.querySelector(":scope > :is(summary, .admonition-title)");
      if (title) to.append(title.cloneNode(true));
    }
    const moved = [];
    while (!fits(slide) && content(from).length > 1) moved.unshift(from.removeChild(content(from).at(-1)));
    if (!moved.length) return;
    if (to.matches("ol")) to.start = from.start + from.children.length;
    to.append(...moved);
    slide.after(next);
    fit(next);
  }

  function fit(slide) {
    const panels = slide.querySelector(".pg-panels");
    if (panels) fitFigure(slide, panels);
    else if (!shrinkText(slide) && slide.scrollHeight > HEIGHT) split(slide);
    // A formula that is still too wide is scaled by itself.
    for (const formula of slide.querySelectorAll("mjx-container[display]")) {
      const room = formula.parentElement.clientWidth / formula.querySelector("mjx-math").offsetWidth;
      if (room < 1) formula.style.zoom = room;
    }
  }

  async function start() {
    await MathJax.startup.defaultPageReady();
    await document.fonts.ready;
    document.querySelectorAll("details").forEach((answer) => (answer.open = true));
    document.querySelectorAll(".pg-sliders").forEach((controls) => (controls.dataset.preventSwipe = ""));
    document.body.classList.add("measuring");
    document.querySelectorAll(".slides > section").forEach(fit);
    document.body.classList.remove("measuring");
    await Reveal.initialize({
      width: WIDTH, height: HEIGHT, margin: 0.05, center: false,
      hash: true, slideNumber: "c/t", transition: "none", scrollActivationWidth: null,
    });
  }

  // A slider keeps the arrow keys while it has the focus. A presenter's remote control must still turn the page.
  document.addEventListener("keydown", ({ key, target }) => {
    if (["PageDown", "PageUp", " "].includes(key) && target.matches("input")) target.blur();
  }, { capture: true });
  document.addEventListener("click", ({ target, detail }) => {
    if (detail && target.closest(".pg-sliders")) setTimeout(() => document.activeElement.blur());
  });

  window.MathJax = { options: { ignoreHtmlClass: "mathjax_ignore" }, startup: { pageReady: start } };
})();
