// The flip-book. It takes its pictures from the contact sheet.
const book = document.getElementById("flip-book");
if (book) {
  const [screen, button, slider, label] = book.querySelectorAll("img, button, input, output");
  const figures = [...document.querySelectorAll(".sheet img")].map((picture) => picture.closest("figure"));
  let shown = 0;
  let timer = null;

  const show = (index) => {
    figures[shown].classList.remove("chosen");
    shown = (index + figures.length) % figures.length;
    figures[shown].classList.add("chosen");
    screen.src = figures[shown].querySelector("img").src;
    slider.value = shown;
    label.textContent = `Frame ${figures[shown].dataset.frame}`;
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const play = () => {
    // Where frames are left out, each picture stays for as long as those it stands for, up to a second.
    const span = figures.at(-1).dataset.frame - figures[0].dataset.frame;
    const seconds = span / Math.max(figures.length - 1, 1) / book.dataset.fps;
    timer = setInterval(() => show(shown + 1), 1000 * Math.min(Math.max(seconds, 1 / 120), 1));
    button.textContent = "Pause";
  };
  const go = (index) => {
    pause();
    show(index);
  };

  button.onclick = () => (timer === null ? play() : pause());
  slider.oninput = () => go(slider.valueAsNumber);
  figures.forEach((figure, index) => {
    figure.querySelector("button").onclick = () => {
      go(index);
      book.scrollIntoView({ behavior: "smooth", block: "nearest" });
    };
  });
  document.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && event.target !== slider && !event.altKey && !event.metaKey) go(shown + step);
  };
  book.hidden = false;
  show(0);
}
