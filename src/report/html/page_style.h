// The style sheet of report.html.
#pragma once

#include <string_view>

namespace tutti::report {

constexpr std::string_view kPageStyle = R"css(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2028; --faint: #5b6573;
  --rule: #dfe3e9; --train: #2470cf; --valid: #cf560f; --good: #1a7f45; --bad: #c62f2f }
@media (prefers-color-scheme: dark) {
  :root { --page: #13161b; --card: #1c2027; --ink: #e5e8ed; --faint: #9ba5b3;
    --rule: #323945; --train: #66a8f7; --valid: #f79a52; --good: #56c787; --bad: #f57a7a }
}
* { box-sizing: border-box }
body { max-width: 76rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0 0 .4rem; font-size: 1.6rem }
h2 { margin: 2rem 0 .5rem; font-size: 1.15rem }
h3 { margin: 0; font-size: 1rem }
p { margin: .3rem 0 .7rem }
figure { margin: 0; min-width: 0 }
pre { margin: 0; white-space: pre-wrap; font: 13px/1.5 ui-monospace, monospace }
img { display: block; width: 100%; height: auto }
audio { display: block; width: 100%; height: 2.2rem; margin-top: .4rem }
small, dt, .note, .score { color: var(--faint) }
.score { display: inline-block; margin-right: .8rem }
.score b { color: var(--ink) }
.good, .finished { color: var(--good) }
.bad, .failed { color: var(--bad) }
.paused { color: var(--valid) }
.running { color: var(--train) }
.status { margin-right: .4rem; padding: .1rem .6rem; border: 1.5px solid; border-radius: 1rem }
.card { padding: .75rem; border: 1px solid var(--rule); border-radius: .5rem; background: var(--card) }
body > .card { margin-bottom: .75rem }
.wide { overflow-x: auto }
.tiles, .charts, .panels, .masks, .classified { display: grid; gap: .75rem; margin: 0 }
.tiles { grid-template-columns: repeat(auto-fill, minmax(9rem, 1fr)) }
.tiles dd { margin: 0; font-size: 1.35rem; font-weight: 600 }
.tiles small { display: block; font-size: .85rem; font-weight: 400 }
.charts { grid-template-columns: repeat(auto-fill, minmax(min(18rem, 100%), 1fr)) }
.panels { grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)) }
.masks { grid-template-columns: repeat(3, 1fr); max-width: 54rem }
.classified { grid-template-columns: repeat(auto-fill, minmax(9.5rem, 1fr)) }
.classified img { margin-bottom: .4rem }
.facts { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem; margin: 0 }
.facts dd { margin: 0 }
svg { display: block; width: 100% }
svg text { fill: var(--faint); font-size: 11px; text-anchor: middle }
svg .y { text-anchor: end; dominant-baseline: central }
.grid { stroke: var(--rule) }
.best { stroke: var(--faint); stroke-dasharray: 4 3 }
.train { color: var(--train) }
.valid { color: var(--valid) }
.input { color: var(--good); stroke: currentColor; stroke-width: 1.4 }
.key { margin-left: .4rem; font-size: .85rem; white-space: nowrap }
.key::before { content: ""; display: inline-block; width: .9rem; margin-right: .25rem;
  border-top: 2px solid; vertical-align: middle }
polyline { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round }
polygon { fill: currentColor; opacity: .2 }
circle { fill: currentColor; stroke: var(--card); stroke-width: .6 }
.spectrogram { display: grid; grid-template-columns: auto 1fr; gap: 0 .3rem; color: var(--faint);
  font-size: 11px; white-space: nowrap }
.spectrogram img { height: 11rem; min-width: 0 }
.hertz, .seconds { display: flex; justify-content: space-between }
.hertz { flex-direction: column; text-align: right; line-height: 1 }
.seconds { grid-column: 2 }
.scale, .swatch { display: inline-block; width: .8rem; height: .8rem; border-radius: 2px;
  vertical-align: -1px }
.scale { width: 7rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .5rem }
.list { width: 100%; text-align: left }
.list th { white-space: nowrap }
.list td { border-top: 1px solid var(--rule) }
.matrix { overflow-wrap: normal; font-size: .85rem }
.matrix th { font-weight: 400; text-align: right }
.matrix th[scope=col] { text-align: center; vertical-align: bottom }
.matrix th span { writing-mode: vertical-rl; rotate: 180deg; text-align: left; max-height: 12rem }
.matrix th ~ td { min-width: 2.4rem; border: 1px solid var(--rule); text-align: center }
)css";

}  // namespace tutti::report
