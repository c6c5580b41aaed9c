// Follows the sound through the score, and plays from a bar or a block that is clicked.
const audio = document.querySelector("audio");
const score = document.getElementById("score");
const starts = score.dataset.seconds.split(" ").map(Number);

function playFrom(seconds) {
  audio.currentTime = seconds;
  audio.play().catch(() => {}); // Pausing at once rejects the promise.
}

function coverOf(index) {
  const bar = document.getElementById(`bar-${index}`);
  const lines = [...bar.querySelectorAll(".staff > path")].map((line) => line.getBBox());
  const [top, bottom] = [lines[0], lines.at(-1)];
  const cover = document.createElementNS(bar.namespaceURI, "rect");
  const shape = { class: "cover", x: top.x, y: top.y, width: top.width, height: bottom.y - top.y };
  for (const [name, value] of Object.entries(shape)) cover.setAttribute(name, value);
  return [bar, cover];
}

const covers = starts.slice(0, -1).map((_, index) => coverOf(index)).map(([bar, cover], index) => {
  bar.append(cover);
  bar.addEventListener("click", () => playFrom(starts[index]));
  return cover;
});

for (const block of document.querySelectorAll("[data-from]")) {
  block.addEventListener("click", () => playFrom(Number(block.dataset.from)));
}

function follow() {
  const cover = covers[starts.findLastIndex((start) => start <= audio.currentTime + 0.01)];
  const shown = score.querySelector(".playing");
  if (cover !== shown) {
    shown?.classList.remove("playing");
    cover?.classList.add("playing");
  }
  if (!audio.paused) requestAnimationFrame(follow);
}

audio.addEventListener("play", follow);
audio.addEventListener("seeked", () => audio.paused && follow());
