const KEY_STEPS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };
const MINIMUM_SCALE = 0.4; // below this, the content scrolls instead

function fitSlides() {
  for (const content of document.querySelectorAll(".slide-content")) {
    for (let scale = 1; scale >= MINIMUM_SCALE; scale *= 0.93) {
      content.style.setProperty("--scale", scale);
      if (content.scrollHeight <= content.clientHeight) break;
    }
  }
}

function changeSlide(event) {
  const step = KEY_STEPS[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const slides = document.querySelectorAll(".slide");
  slides[Math.round(scrollY / slides[0].offsetHeight) + step]?.scrollIntoView();
}

addEventListener("load", () => document.fonts.ready.then(fitSlides));
addEventListener("resize", fitSlides);
addEventListener("keydown", changeSlide);
