class Highlights {
  constructor(root) {
    this.root = root;
  }

  update({ data, setTriggerValue }) {
    this.send = setTriggerValue;
    const content = JSON.stringify(data);
    if (content === this.content) return;
    this.content = content;
    this.root.className = `view ${data.form}`;
    const focused = [...this.root.children].indexOf(this.root.getRootNode().activeElement);
    this.root.replaceChildren(...data.cards.map((card) => this.card(card, data)));
    this.root.children[focused]?.focus({ preventScroll: true });
  }

  card(card, { form }) {
    const button = Object.assign(element("button", "card"), { ariaCurrent: card.current });
    Object.assign(button, { title: `${card.what}\n${card.where}`, onclick: () => this.send("place", card.place) });
    const words = button.appendChild(element("span", "words"));
    const [label, style] = card.badge;
    words.append(element("span", `badge ${style}`, label), element("b", "", card.what));
    if (card.course) words.append(element("span", `course ${card.course[1]}`, card.course[0]));
    words.append(element("span", "quiet", form === "compact" ? card.near : card.where));
    if (form !== "pictured") return button;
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
