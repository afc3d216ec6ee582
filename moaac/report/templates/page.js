const config = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  typesetMath: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
};

async function draw(figure) {
  const plots = JSON.parse(figure.querySelector("script").textContent);
  const places = figure.querySelectorAll(".plot");
  for (const [at, plot] of plots.entries()) {
    await Plotly.newPlot(places[at], plot.data, plot.layout, config);
  }
  figure.querySelectorAll(".legend button").forEach((button, entry) => {
    button.onclick = () => {
      const visible = button.ariaPressed !== "true";
      button.ariaPressed = visible;
      for (const place of places) {
        const traces = [...place.data.keys()].filter((at) => place.data[at].meta === entry);
        if (traces.length) Plotly.restyle(place, { visible }, traces);
      }
    };
  });
}

(async () => {
  for (const figure of document.querySelectorAll("figure")) {
    await draw(figure);
    await new Promise((resume) => setTimeout(resume)); // the page stays usable meanwhile
  }
  document.body.dataset.drawn = "all";
})();
