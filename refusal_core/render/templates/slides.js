// Stepping happens in the browser, so that a clicker's presses are neither slow nor lost.
(() => {
  if (window.steppingSlides) return;
  window.steppingSlides = true;
  const STEPS = {
    ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": 1, End: Infinity,
    ArrowLeft: -1, ArrowUp: -1, PageUp: -1, Home: -Infinity,
  };

  function step(by) {
    const slides = [...document.querySelectorAll(".deck .slide")];
    if (!slides.length) return;
    const from = slides.findIndex((slide) => slide.classList.contains("current"));
    const to = Math.max(0, Math.min(slides.length - 1, from + by));
    slides.forEach((slide, at) => slide.classList.toggle("current", at === to));
    const content = slides[to].querySelector(".content");
    for (let size = 100; size >= 60; size -= 4) {
      content.style.fontSize = `${size}%`;
      if (content.scrollHeight <= content.clientHeight) break;
    }
  }

  document.addEventListener("keydown", (event) => {
    if (!document.querySelector(".deck") || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") document.querySelector(".st-key-leave a").click();
    if (event.key in STEPS) {
      event.preventDefault();
      step(STEPS[event.key]);
    }
  });
  document.addEventListener("click", (event) => {
    if (!event.target.closest(".deck") || String(getSelection())) return;
    step(event.clientX > innerWidth / 3 ? 1 : -1);
  });
  addEventListener("resize", () => step(0));
  step(0);
})();
