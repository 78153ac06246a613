// The filters. Without a script the page shows every card.
const filters = document.querySelector(".filters");
const buttons = [...filters.querySelectorAll("button")];
const [search, label] = filters.querySelectorAll("input, output");
const cards = [...document.querySelectorAll("article")].map((card) => ({
  card,
  text: `${card.querySelector("h3").title} ${card.textContent}`.toLowerCase(),
}));

const apply = () => {
  const kinds = buttons.filter((button) => button.ariaPressed === "true").map((button) => button.value);
  const words = search.value.toLowerCase().split(/\s+/);
  for (const { card, text } of cards) {
    const isOfKind = kinds.length === 0 || kinds.includes(card.className);
    card.hidden = !(isOfKind && words.every((word) => text.includes(word)));
  }
  const shown = cards.filter(({ card }) => !card.hidden).length;
  label.textContent = shown < cards.length ? `${shown} of ${cards.length}` : "";
};

for (const button of buttons) {
  button.onclick = () => {
    button.ariaPressed = String(button.ariaPressed !== "true");
    apply();
  };
}
search.oninput = apply;
filters.hidden = false;
