// What the explorer's scripts find in the global `libraries`.
export { h, render } from "preact";
export { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
export { default as cytoscape } from "cytoscape";
export { default as fcose } from "cytoscape-fcose";
export { default as htm } from "htm";
export { default as markdownIt } from "markdown-it";
export { default as MiniSearch } from "minisearch";
export { stemmer } from "stemmer";
