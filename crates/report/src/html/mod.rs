//! One page that needs nothing else. Its scripts build the document from data, so no text is ever read as markup.

mod data;
mod trees;

use pathcomb_model::RunResult;

use crate::json::escape;
use crate::text::steers;

const START: &str = "<!DOCTYPE html>\n<!-- A report by pathcomb. -->\n";
const STYLE: &str = include_str!("page/style.css");
const SCRIPTS: [&str; 8] = [
    include_str!("page/parts.js"),
    include_str!("page/code.js"),
    include_str!("page/chart.js"),
    include_str!("page/overview.js"),
    include_str!("page/file.js"),
    include_str!("page/finding.js"),
    include_str!("page/tree.js"),
    include_str!("page/main.js"),
];

pub fn is_ours(bytes: &[u8]) -> bool {
    bytes.starts_with(START.as_bytes())
}

pub fn write(result: &RunResult) -> String {
    let data = serde_json::to_string(&data::page(result)).unwrap_or_default();
    // Only `<` can end a script or change how it is read.
    let data = escape(&data, |unit| unit == '<' || steers(unit));
    let scripts = SCRIPTS.concat();
    format!(
        r#"{START}<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>pathcomb</title>
<style>
{STYLE}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="data">{data}</script>
<script>
"use strict";
{scripts}</script>
</body>
</html>
"#
    )
}
