import { startViewer } from "../../reports/html/viewer/list.js";
import { characterNames } from "../../reports/html/viewer/text.js";
import { catalog } from "./packs.js";
import { siteSource } from "./selection.js";

Object.assign(characterNames, catalog.names);
startViewer(siteSource);
