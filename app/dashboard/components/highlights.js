class Highlights {
  constructor(root) {
    this.root = root;
  }

  update({ data, setTriggerValue }) {
    this.send = setTriggerValue;
    const content = JSON.stringify(data);
    if (content === this.content) return;
    this.content = content;
    this.root.classList.toggle("compact", data.compact);
    this.root.replaceChildren(...data.cards.map((card) => this.card(card, data)));
  }

  card(card, { compact }) {
    const button = element("button", card.current ? "card current" : "card");
    Object.assign(button, { title: `${card.what}\n${card.where}`, onclick: () => this.send("place", card.place) });
    const words = button.appendChild(element("span", "words"));
    const [label, style] = card.badge;
    words.append(element("span", `badge ${style}`, label), element("b", "", card.what));
    words.append(element("span", "quiet", compact ? card.near : card.where));
    if (compact) return button;
    if (card.picture) {
      button.append(Object.assign(element("img"), { src: card.picture, alt: "" }));
    } else {
      const [figure, detail] = card.figure;
      button.appendChild(element("span", "figure")).append(element("b", "", figure), element("span", "quiet", detail));
    }
    return button;
  }
}

export default viewOf(Highlights);
