package analysis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/client"
)

const (
	stopATRs      = 2
	rewardToRisk  = 2
	higherByTimes = 4 // a higher timeframe's bars are at least this many times as long
)

var usualTimeframes = []api.Timeframe{
	{Seconds: api.Minute}, {Seconds: 5 * api.Minute}, {Seconds: 30 * api.Minute}, {Seconds: api.Hour},
	{Seconds: 4 * api.Hour},
	{Seconds: api.Day}, {Seconds: api.Week}, {Months: 1}, {Months: 12},
}

// Analyse answers api.AnalyzeStock. It fails only if the timeframe asked for has no bars.
func (s *Service) Analyse(ctx context.Context, request *api.AnalysisRequest) (*api.Analysis, error) {
	first, err := s.Technicals(ctx, &request.PictureRequest)
	if err != nil {
		return nil, err
	}
	result := &api.Analysis{Findings: api.Findings{
		Symbol: first.Symbol, Date: request.Date, Timeframes: []api.Frame{read(*first)},
	}, Missing: []api.MissingPart{}}
	if higher, err := s.higherTimeframe(ctx, request.PictureRequest); err != nil {
		result.Missing = append(result.Missing, missing("higherTimeframe", err))
	} else {
		result.Timeframes = append(result.Timeframes, read(*higher))
	}
	for i := range result.Timeframes {
		frame := &result.Timeframes[i]
		result.Warnings = api.MergeWarnings(result.Warnings, frame.Warnings)
		frame.Warnings = nil
	}
	var side api.Side
	result.Signal, side, result.Reason = recommend(result.Timeframes)
	result.Plan, err = s.plan(ctx, first, side, result.Signal)
	if err != nil {
		result.Missing = append(result.Missing, missing("plan", err))
	} else if err = s.sizePlan(ctx, request, result); err != nil {
		result.Missing = append(result.Missing, missing("safety", err))
	}
	result.Debate = s.debate(ctx, request, result.Findings)
	trimDebate(result)
	return result, ctx.Err()
}

func (s *Service) higherTimeframe(ctx context.Context, request api.PictureRequest) (*api.Picture, error) {
	i := slices.IndexFunc(usualTimeframes, func(t api.Timeframe) bool {
		return t.Nominal() >= higherByTimes*request.Timeframe.Nominal()
	})
	if i < 0 {
		return nil, api.Errorf(api.Unsupported, "there is no timeframe %d times as long as %s", higherByTimes,
			request.Timeframe)
	}
	request.Timeframe = usualTimeframes[i]
	return s.Technicals(ctx, &request)
}

func (s *Service) plan(
	ctx context.Context, picture *api.Picture, side api.Side, signal api.Signal,
) (*api.TradePlan, error) {
	atr := picture.Indicators.ATR
	if atr == nil || *atr <= 0 {
		return nil, api.Errorf(api.InsufficientBars,
			"a stop is measured in ATR, and these bars are too few or too flat to calculate it")
	}
	instrument, err := client.Call(ctx, s.Gateway, api.GetInstrument, &api.InstrumentRequest{Symbol: picture.Symbol})
	if err != nil {
		return nil, err
	}
	tick := instrument.Tick
	if !tick.IsPositive() {
		return nil, api.Errorf(api.Unsupported,
			"the tick of %s is unknown; the operator can give it under instruments: in the config", picture.Symbol)
	}
	entry := decimal.NewFromFloat(picture.Close).DivRound(tick, 0).Mul(tick)
	risk := decimal.NewFromFloat(stopATRs * *atr).Div(tick).Ceil().Mul(tick)
	if side == api.SellShort {
		risk = risk.Neg()
	}
	plan := &api.TradePlan{
		Side: side, EntryPrice: entry, StopLoss: entry.Sub(risk),
		TakeProfit: entry.Add(risk.Mul(decimal.NewFromInt(rewardToRisk))),
		Basis: fmt.Sprintf(
			"Entry at the last %s close, stop %d × ATR %s away, rounded out to the tick of %s, "+
				"and target %d times as far.",
			picture.Timeframe, stopATRs, number(*atr), tick, rewardToRisk),
	}
	if !decimal.Min(plan.StopLoss, plan.TakeProfit).IsPositive() {
		return nil, api.Errorf(api.Unsupported,
			"an ATR of %s at a price of %s would put the stop or the target at or below zero", number(*atr), entry)
	}
	if signal == api.HoldSignal {
		plan.Basis += " The signal is hold, so this is for reference only."
	}
	return plan, nil
}

// debate never fails: any error is reported in its result.
func (s *Service) debate(ctx context.Context, request *api.AnalysisRequest, findings api.Findings) api.Debate {
	if request.RulesOnly {
		return api.Debate{Status: api.DebateOff, Reason: "rulesOnly was given."}
	}
	failed := func(err error) api.Debate {
		return api.Debate{Status: api.DebateFailed, Reason: api.AsError(err).Message}
	}
	terms, err := client.CallOptional(ctx, s.Gateway, api.GetDebateTerms, &api.NoArguments{}, 0)
	switch {
	case err != nil:
		return failed(err)
	case !terms.Enabled:
		return api.Debate{Status: api.DebateOff, Reason: api.NoModel}
	}
	study := api.StudyRequest{Symbol: findings.Symbol, Date: request.Date}
	dossier := s.gather(ctx, study, func() (*api.Picture, error) { return &findings.Timeframes[0].Picture, nil })
	evidence := &api.Evidence{
		Findings: findings, News: dossier.News, Fundamentals: dossier.Fundamentals, Social: dossier.Social,
		Lessons: dossier.Lessons,
	}
	debate, err := client.CallOptional(ctx, s.Gateway, api.RunDebate, evidence,
		time.Duration(min(terms.TimeoutSeconds, api.MaxDebateSeconds))*time.Second)
	if err != nil {
		return failed(err)
	}
	debate.Missing = dossier.Missing
	return *debate
}
