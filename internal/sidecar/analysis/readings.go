package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

// The readings that other rules depend on.
const (
	unknown    = "unknown"
	up         = "up"
	down       = "down"
	overbought = "overbought"
	oversold   = "oversold"
)

// The customary thresholds. docs/guides/analysis.md gives each rule.
const (
	strongADX              = 25
	highRSI, lowRSI        = 70, 30
	highATRs, lowATRs      = 1.2, 0.8 // ATR(14) over ATR(50)
	nearLevelATRs          = 1
	middleRSI              = 50
	negligibleShareOfPrice = 1e-9 // below it, a difference of averages is rounding noise
)

func read(picture api.Picture) api.Frame {
	picture.Bars = nil
	return api.Frame{
		Picture: picture, Trend: trend(&picture), Momentum: momentum(&picture), Volatility: volatility(&picture),
		Levels: levels(&picture), Structure: structure(&picture),
	}
}

func verdict(reading string, evidence ...string) api.Verdict {
	return api.Verdict{Reading: reading, Evidence: evidence}
}

func unavailable(outputs string) api.Verdict {
	return verdict(unknown, outputs+" could not be computed")
}

func wasComputed(p *api.Picture, output string) bool {
	return !slices.ContainsFunc(p.NotComputed, func(why string) bool { return strings.HasPrefix(why, output+" ") })
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// relation describes the result of a comparison.
func relation(sign int) string { return [...]string{"below", "at", "above"}[sign+1] }

// trend is up when the close and each available average are above the next slower one.
func trend(p *api.Picture) api.Verdict {
	var evidence []string
	var sum int
	fasterName, faster := "close", p.Close
	for _, slower := range []struct {
		name  string
		value *float64
	}{{"ema20", p.Indicators.EMA20}, {"sma50", p.Indicators.SMA50}, {"sma200", p.Indicators.SMA200}} {
		if slower.value == nil {
			continue
		}
		sign := cmp.Compare(significant(faster, 7), *slower.value)
		evidence = append(evidence, fmt.Sprintf("%s %s is %s %s %s", fasterName, number(faster), relation(sign),
			slower.name, number(*slower.value)))
		sum, fasterName, faster = sum+sign, slower.name, *slower.value
	}
	reading := "sideways"
	switch {
	case evidence == nil:
		return unavailable("ema20")
	case sum == len(evidence):
		reading = up
	case sum == -len(evidence):
		reading = down
	}
	if adx := p.Indicators.ADX; adx != nil {
		evidence = append(evidence, fmt.Sprintf("adx %.1f is %s %d, where a trend counts as strong", *adx,
			relation(cmp.Compare(*adx, strongADX)), strongADX))
	}
	return verdict(reading, evidence...)
}

func momentum(p *api.Picture) api.Verdict {
	if p.Indicators.RSI == nil {
		return unavailable("rsi")
	}
	rsi := *p.Indicators.RSI
	reading, threshold, sign := "", middleRSI, cmp.Compare(rsi, middleRSI)
	switch {
	case rsi >= highRSI:
		reading, threshold = overbought, highRSI
	case rsi <= lowRSI:
		reading, threshold = oversold, lowRSI
	}
	evidence := []string{
		fmt.Sprintf("rsi %.1f is %s %d", rsi, relation(cmp.Compare(rsi, float64(threshold))), threshold),
	}
	if hist := p.Indicators.MACDHist; hist != nil {
		histSign := 0
		if math.Abs(*hist) > negligibleShareOfPrice*math.Abs(p.Close) {
			histSign = cmp.Compare(*hist, 0)
		}
		if histSign != sign {
			sign = 0
		}
		evidence = append(evidence, "macd is "+relation(histSign)+" its signal line")
	}
	return verdict(cmp.Or(reading, [...]string{"bearish", "neutral", "bullish"}[sign+1]), evidence...)
}

func volatility(p *api.Picture) api.Verdict {
	atr, usual := p.Indicators.ATR, p.Indicators.ATR50
	switch {
	case atr == nil || usual == nil:
		return unavailable("atr50")
	case *usual == 0:
		return verdict("low", "the price has not moved")
	}
	reading, ratio := "normal", *atr / *usual
	switch {
	case ratio > highATRs:
		reading = "high"
	case ratio < lowATRs:
		reading = "low"
	}
	return verdict(reading, fmt.Sprintf("atr %s is %.2f times atr50 %s", number(*atr), ratio, number(*usual)))
}

func levels(p *api.Picture) api.Verdict {
	if !wasComputed(p, levelsOutput) || p.Indicators.ATR == nil {
		return unavailable(levelsOutput)
	}
	result, nearest := verdict("clear"), float64(nearLevelATRs)
	for _, side := range []struct {
		name, reading string
		levels        []api.Level
	}{{"support", "nearSupport", p.Support}, {"resistance", "nearResistance", p.Resistance}} {
		if len(side.levels) == 0 {
			result.Evidence = append(result.Evidence, "no tested "+side.name+" was found")
			continue
		}
		level := side.levels[0]
		distance := math.Abs(level.Price-p.Close) / *p.Indicators.ATR
		result.Evidence = append(result.Evidence, fmt.Sprintf("%s at %s, touched %d times, is %.1f ATR away", side.name,
			number(level.Price), level.Touches, distance))
		if distance <= nearest {
			result.Reading, nearest = side.reading, distance
		}
	}
	return result
}

func structure(p *api.Picture) api.Verdict {
	last := p.LastBreak
	switch {
	case !wasComputed(p, breaksOutput):
		return unavailable(breaksOutput)
	case last == nil:
		return verdict("none", "no break of a swing has been confirmed")
	}
	return verdict(last.Direction,
		fmt.Sprintf("the last confirmed break was a %s %s of %s, in the bar that began on %s", last.Direction,
			last.Event, number(last.Price), last.Time.Format(time.DateOnly)),
		"the close is now "+relation(cmp.Compare(p.Close, last.Price))+" that level")
}

// recommend follows the first frame's trend, unless the higher one opposes it or the move is
// overextended. The side is the direction that a trade plan would take, even on a hold.
func recommend(frames []api.Frame) (signal api.Signal, side api.Side, reason string) {
	first, higher := frames[0], unknown
	reason = fmt.Sprintf("The %s trend is %s", first.Timeframe, first.Trend.Reading)
	if len(frames) > 1 {
		higher = frames[1].Trend.Reading
		reason += fmt.Sprintf(", the %s trend is %s", frames[1].Timeframe, higher)
	}
	reason += fmt.Sprintf(" and %s momentum is %s", first.Timeframe, first.Momentum.Reading)

	signal, side = api.BuySignal, api.Buy
	with, against, stretched := up, down, overbought
	if first.Trend.Reading == down || first.Trend.Reading != up && higher == down {
		signal, side = api.SellSignal, api.SellShort
		with, against, stretched = down, up, oversold
	}
	switch {
	case first.Trend.Reading != with:
		return api.HoldSignal, side, reason + ": there is no trend to follow."
	case higher == against:
		return api.HoldSignal, side, reason + ": the timeframes disagree."
	case first.Momentum.Reading == stretched:
		return api.HoldSignal, side, reason + ": the move is stretched."
	}
	return signal, side, reason + "."
}
