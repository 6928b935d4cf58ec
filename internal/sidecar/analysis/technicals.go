package analysis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const recentBars = 5

// The outputs for which missing and empty mean different things.
const (
	levelsOutput = "srLevels"
	breaksOutput = "bosChoch"
)

var technicalOutputs = []string{
	"ema20=ema:length=20", "sma50=sma:length=50", "sma200=sma:length=200", "vwma20=vwma:length=20", "adx",
	"rsi", "macd", "atr", "atr50=atr:length=50", "bbands", "donchian", levelsOutput, breaksOutput,
}

// newest is a series cut to its last entry, which may be null. It is empty if it was not asked for.
type newest []*float64

// computed is compute's reply to pictureOutputs.
type computed struct {
	Meta                                          api.ComputeMeta
	EMA20, SMA50, SMA200, VWMA20, RSI, ATR, ATR50 newest
	ADX                                           struct{ ADX newest }
	MACD                                          struct{ MACD, Hist newest }
	BBands, Donchian                              struct{ Upper, Lower newest }
	SRLevels                                      []indicators.TestedLevel
	BOSChoch                                      []indicators.StructureBreak

	fetched *api.ClosedBars
	short   []compute.Deficit
}

// compute asks for every output, then again without those that need more bars.
func (s *Service) compute(ctx context.Context, request api.PictureRequest) (*computed, error) {
	outputs, err := compute.ParseSpecs(technicalOutputs)
	if err != nil {
		return nil, err
	}
	result, watched := &computed{}, *s.Compute
	watched.Fetch = func(ctx context.Context, query *api.ClosedBarsRequest) (_ *api.ClosedBars, err error) {
		result.fetched, err = s.Compute.Fetch(ctx, query)
		return result.fetched, err
	}
	for len(outputs) > 0 {
		arguments, err := json.Marshal(api.ComputeRequest{
			Symbol: request.Symbol, Timeframe: request.Timeframe.String(), End: request.Date, Indicators: outputs,
			Last: 1,
		})
		if err != nil {
			return nil, err
		}
		reply, err := watched.Run(ctx, arguments)
		if err == nil {
			defer reply.Release()
			return result, json.Unmarshal(reply.Bytes, result)
		}
		fault, ok := errors.AsType[*compute.Fault](err)
		if !ok || fault.Shortage == nil {
			if failure := api.AsError(err); failure.Field == "end" {
				failure.Field = "end"
			}
			return nil, err
		}
		for _, deficit := range fault.Shortage.Deficits {
			outputs = slices.DeleteFunc(outputs, func(output api.OutputSpec) bool {
				return output.Name == deficit.OutputKey
			})
			result.short = append(result.short, deficit)
		}
	}
	return result, nil
}

// Technicals answers gather_market_data.
func (s *Service) Technicals(ctx context.Context, request *api.PictureRequest) (*api.Picture, error) {
	result, err := s.compute(ctx, *request)
	if err != nil {
		return nil, err
	}
	bars, err := result.fetched.Bars()
	if err != nil {
		return nil, err
	}
	line, err := calendar.Attach(&bars, result.fetched.Hours, request.Timeframe)
	if err != nil {
		return nil, err
	}
	count := bars.Len()
	last := bars.At(count - 1)
	picture := &api.Picture{
		Symbol: result.fetched.Symbol, Timeframe: request.Timeframe, Source: result.fetched.Source,
		Time:       time.Unix(last.Time, 0).UTC(),
		AgeSeconds: max(0, min(line.Passed(request.Date), s.Now().Unix())-line.Close(count-1)),
		Candles:    count, Close: last.Close, Unsettled: append([]string{}, result.Meta.Unsettled...),
		Warnings: api.MergeWarnings(result.fetched.Warnings),
	}
	if count > 1 && bars.Close[count-2] > 0 {
		picture.ChangePct = new(significant(100*(last.Close/bars.Close[count-2]-1), 4))
	}
	for i := max(0, count-recentBars); i < count; i++ {
		bar := bars.At(i)
		picture.Bars = append(picture.Bars, api.HistoryBar{
			Timestamp: time.Unix(bar.Time, 0).UTC().Format(time.RFC3339), Open: bar.Open, High: bar.High, Low: bar.Low,
			Close: bar.Close, Volume: bar.Volume,
		})
	}
	result.fillIn(picture)
	return picture, nil
}

func (c *computed) fillIn(picture *api.Picture) {
	for _, deficit := range c.short {
		picture.NotComputed = append(picture.NotComputed,
			fmt.Sprintf("%s needs %d bars", deficit.OutputKey, deficit.Required))
	}
	figure := func(name string, series newest) *float64 {
		if len(series) == 0 {
			return nil
		}
		if series[0] == nil {
			picture.NotComputed = append(picture.NotComputed, name+" has no value on these bars")
			return nil
		}
		return new(significant(*series[0], 7))
	}
	picture.Indicators = api.Figures{
		EMA20: figure("ema20", c.EMA20), SMA50: figure("sma50", c.SMA50), SMA200: figure("sma200", c.SMA200),
		VWMA20: figure("vwma20", c.VWMA20),
		ADX:    figure("adx", c.ADX.ADX), RSI: figure("rsi", c.RSI), MACD: figure("macd", c.MACD.MACD),
		MACDHist: figure("macdHist", c.MACD.Hist),
		ATR:      figure("atr", c.ATR), ATR50: figure("atr50", c.ATR50), BBUpper: figure("bbUpper", c.BBands.Upper),
		BBLower: figure("bbLower", c.BBands.Lower),
		High20:  figure("high20", c.Donchian.Upper), Low20: figure("low20", c.Donchian.Lower),
	}
	for _, level := range c.SRLevels {
		side := &picture.Resistance
		if level.Type == "support" {
			side = &picture.Support
		}
		*side = append(*side, api.Level{Price: level.Level, Touches: level.Touches})
	}
	if len(c.BOSChoch) > 0 {
		latest := c.BOSChoch[len(c.BOSChoch)-1]
		picture.LastBreak = &api.Break{
			Event: latest.Event, Direction: latest.Direction, Price: latest.Level,
			Time: time.Unix(latest.BrokenAt, 0).UTC(),
		}
	}
}

func significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64) // it reads what it wrote
	return rounded
}
