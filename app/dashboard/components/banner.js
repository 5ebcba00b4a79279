const ASK_EVERY_MS = 1000;
const ANSWER_WITHIN_MS = 5000;
// One slow answer is not a lost server.
const LOST_AFTER_MS = 8000;
const SOUND_EVERY_MS = 2500;
const TONES_HZ = [880, 660, 880];
const TONE_S = 0.18;
// By then the first page is drawn.
const PLOTLY_AFTER_MS = 500;

// These outlive a change of page, which draws the bar anew.
const kept = (window.tunnelscopeAlarm ??= { audio: new AudioContext(), silenced: new Set(), soundedAtMs: -Infinity });
for (const gesture of ["click", "keydown"]) {
  if (!kept[gesture]) document.addEventListener(gesture, (kept[gesture] = () => kept.audio.resume()), true);
}

function sound() {
  const { audio } = kept;
  if (audio.state !== "running" || performance.now() - kept.soundedAtMs < SOUND_EVERY_MS) return;
  kept.soundedAtMs = performance.now();
  TONES_HZ.forEach((frequency, at) => {
    const tone = new OscillatorNode(audio, { type: "triangle", frequency });
    tone.connect(new GainNode(audio, { gain: 0.4 })).connect(audio.destination);
    tone.start(audio.currentTime + at * TONE_S);
    tone.stop(audio.currentTime + (at + 1) * TONE_S);
  });
}

class Banner {
  constructor(root, { data }) {
    [this.root, this.data] = [root, data];
    this.find = (selector) => root.querySelector(selector);
    [this.brief, this.answeredAtMs] = [{ sounding: [] }, Date.now()];
    this.find(".silence").onclick = () => {
      kept.silenced = new Set(this.causes);
      this.show();
    };
    // A worker's timer, since a browser slows the page's own to one a minute in a tab that is out of sight.
    const clock = new Worker(URL.createObjectURL(new Blob([`setInterval(() => postMessage(0), ${ASK_EVERY_MS})`])));
    clock.onmessage = () => (root.isConnected ? this.ask() : clock.terminate());
    this.ask();
  }

  update({ data, setTriggerValue }) {
    this.data = data;
    this.find(".go").onclick = () => setTriggerValue("go", true);
  }

  async ask() {
    if (this.asking) return;
    this.asking = true;
    try {
      this.brief = await fetchJson(`${this.data.board}?brief`, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
      [this.answeredAtMs, this.fault] = [Date.now(), ""];
    } catch (fault) {
      this.fault = fault.message === "401" ? "You are signed out" : "No answer from Tunnelscope";
    }
    this.asking = false;
    this.show();
  }

  show() {
    const { watching, sounding, words, mark } = this.brief;
    const lost = !!this.fault && Date.now() - this.answeredAtMs > LOST_AFTER_MS;
    const inRoom = location.pathname.endsWith("/live");
    // Losing the server is heard only by someone who was relying on it to watch a camera.
    this.causes = [...sounding, ...(lost && watching ? [`lost@${this.answeredAtMs}`] : [])];
    const loud = this.causes.some((cause) => !kept.silenced.has(cause));
    const blocked = kept.audio.state !== "running" && (loud || watching || inRoom);
    const more = sounding.length > 1 ? `, and ${sounding.length - 1} more` : "";
    const [level, text] = lost
      ? [this.data.levels.unknown, `${this.fault}. New alarms are not shown.`]
      : [sounding.length ? `${this.data.levels.high} alarm${mark && ` (${mark})`}${more}` : "", words ?? ""];
    Object.assign(this.find(".bar"), { hidden: !(level || blocked), className: `bar ${lost ? "lost" : level ? "" : "calm"}` });
    this.find(".level").textContent = level;
    // Set only when it changes, or a screen reader would say it every second.
    if (this.find(".words").textContent !== text) this.find(".words").textContent = text;
    this.find(".sound").hidden = !blocked;
    this.find(".silence").hidden = !loud;
    this.find(".go").hidden = lost || !sounding.length || (inRoom && !location.search);
    if (loud) sound();
  }
}

// The bar is on every page, so the first chart finds its library loaded.
setTimeout(() => plotly().catch(() => {}), PLOTLY_AFTER_MS);

export default viewOf(Banner);
