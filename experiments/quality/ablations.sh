#!/usr/bin/env bash
# mosmac without one part at a time, at 250 trials on the tuning scenarios. Further arguments go to `run`.
set -euo pipefail
more=("$@")
without() {
    local label=$1
    shift
    python -m experiments.quality run -b 250 -l "$label" "${more[@]}" --set "${@/#/moaac.search.mosmac.}" >/dev/null
}
without no-uncertainty 'rounds.EXPLORATION=(0.0, 0.0)'
without no-scales 'scales.LOGARITHMS=(False,)' 'scales.KNEES=(1e999,)'
without three-instances pairs.TRIALS_PER_INSTANCE=1e9
without equal-instances model.INFLUENCE=0.0
without no-race race.RACE_SHARE=0.0
without no-confirmation confirmation._MOST_SHARE=0.0
