// Hover, zoom and search for a flame graph. Traced text is only ever read and set as textContent.
"use strict";
const statusLine = document.getElementById("status");
const foot = Number(statusLine.getAttribute("y"));
const search = document.getElementById("search");
const boxes = new Map();

const graphs = Array.from(document.querySelectorAll(".graph"), element => {
	const graph = { frames: [] };
	for (const group of element.querySelectorAll(".frame")) {
		const rect = group.querySelector("rect"), text = group.querySelector("text");
		const [start, size, depth, skip, length] = group.dataset.place.split(" ").map(Number);
		const title = group.querySelector("title").textContent;
		const name = Array.from(title).slice(0, length);
		const frame = { graph, group, rect, text, start, size, depth, title,
				name: name.join(""), shortName: name.slice(skip) };
		graph.frames.push(frame);
		boxes.set(group, frame);
	}
	graph.left = Number(graph.frames[0].rect.getAttribute("x"));
	graph.width = Number(graph.frames[0].rect.getAttribute("width"));
	return graph;
});

function fit(characters, width) {
	const most = Math.floor((width - 6) / 7);
	if (characters.length <= most)
		return characters.join("");
	return most < 3 ? "" : characters.slice(0, most - 1).join("") + "\u2026";
}

function holds(outer, inner) {
	const middle = inner.start + inner.size / 2;
	return outer.depth <= inner.depth && outer.start < middle && middle < outer.start + outer.size;
}

function zoom(focus) {
	const { frames, left, width } = focus.graph, scale = width / focus.size;
	for (const frame of frames) {
		const isInside = holds(focus, frame), isBelow = !isInside && holds(frame, focus);
		const x = left + (isInside ? (frame.start - focus.start) * scale : 0);
		const shown = isInside ? frame.size * scale : width;
		frame.group.classList.toggle("hidden", !isInside && !isBelow);
		frame.group.classList.toggle("below", isBelow);
		frame.rect.setAttribute("x", x);
		frame.rect.setAttribute("width", shown);
		frame.text.setAttribute("x", x + 3);
		frame.text.textContent = fit(frame.shortName, shown);
	}
}

// Frames come parent first, so one that is inside the last match adds nothing to the share.
function mark(graph, wanted) {
	let matched = 0, last = null;
	for (const frame of graph.frames) {
		const isFound = wanted !== "" && frame.name.toLowerCase().includes(wanted);
		frame.group.classList.toggle("found", isFound);
		if (isFound && !(last && holds(last, frame))) {
			matched += frame.size;
			last = frame;
		}
	}
	return (100 * matched / graph.frames[0].size).toFixed(1) + "%";
}

function find() {
	const shares = graphs.map(graph => mark(graph, search.value.toLowerCase()));
	document.getElementById("matched").textContent =
		search.value ? "matched " + shares.join(", ") : "";
}

const frameAt = event => boxes.get(event.target.closest(".frame"));
const advice = "Click a frame to zoom. / searches, Esc resets.";

document.addEventListener("click", event => frameAt(event) && zoom(frameAt(event)));
document.addEventListener("mouseover", event => {
	// The foot of a tall page is out of sight.
	statusLine.setAttribute("y", Math.min(foot, scrollY + innerHeight - 10));
	statusLine.textContent = frameAt(event) ? frameAt(event).title : advice;
});
document.addEventListener("keydown", event => {
	if (event.key === "/" && event.target !== search) {
		event.preventDefault();
		search.focus();
	} else if (event.key === "Escape") {
		search.value = "";
		find();
		graphs.forEach(graph => zoom(graph.frames[0]));
	}
});
search.addEventListener("input", find);
search.parentNode.classList.remove("hidden");
statusLine.textContent = advice;
