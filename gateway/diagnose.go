package gateway

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/research"
)

func (s *Server) diagnose(ctx context.Context, request *api.DiagnoseRequest) (*api.Diagnosis, error) {
	diagnosis := &api.Diagnosis{}
	for _, source := range s.options.Feeds.Feeds() {
		diagnosis.Checks = append(diagnosis.Checks, checkFeed(ctx, source)...)
	}
	diagnosis.Checks = append(diagnosis.Checks, s.desk.Checks(ctx)...)
	diagnosis.Checks = append(diagnosis.Checks, s.preflight(ctx)...)
	diagnosis.Checks = append(diagnosis.Checks, research.Checks(ctx, s.probes)...)
	diagnosis.Checks = append(diagnosis.Checks, s.notifier.Checks(ctx, request.NotifyTest)...)
	return diagnosis, ctx.Err()
}

// preflight checks what each broker needs of the user before the first order.
func (s *Server) preflight(ctx context.Context) (checks []api.Check) {
	for _, key := range slices.Sorted(maps.Keys(s.preflighters)) {
		for _, need := range s.preflighters[key].Preflight(ctx) {
			checks = append(checks, api.Check{
				Subject: "account " + key + ", " + need.Name, Detail: need.Detail,
				OK: need.Result != broker.CheckFailed, ByHand: need.Result == broker.CheckByHand,
			})
		}
	}
	return checks
}

func (s *Server) startRecording() (err error) {
	if s.options.RecordDir == "" {
		return nil
	}
	s.recording, err = recording.New(s.options.RecordDir)
	if err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	return nil
}

// SaveRecording writes the traffic so far to Options.RecordDir, which must have been set.
func (s *Server) SaveRecording() error { return s.recording.Save() }

func describeQuote(quote api.Quote) string {
	return fmt.Sprintf(
		"%s was %s at %s",
		quote.Symbol,
		quote.Last,
		quote.Timestamp.UTC().Format("2006-01-02 15:04:05Z"),
	)
}

// checkFeed lists the feed's symbols, and asks for a quote of one.
func checkFeed(ctx context.Context, source feed.Feed) []api.Check {
	if outside, ok := source.(*remote.Feed); ok {
		return []api.Check{checkRemoteFeed(ctx, outside)}
	}
	subject := "feed " + source.Name()
	listings, err := source.Symbols(ctx)
	if err != nil {
		return []api.Check{{Subject: subject, Detail: api.AsError(err).Message}}
	}
	var checks []api.Check
	var good []string
	for _, listing := range listings {
		if listing.Problem == "" {
			good = append(good, listing.Symbol)
		} else {
			checks = append(checks, api.Check{Subject: subject + ", " + listing.Symbol, Detail: listing.Problem})
		}
	}
	if len(good) == 0 {
		return append(
			checks,
			api.Check{
				Subject: subject,
				Detail:  "it has no usable symbol; bar files are named SYMBOL.csv or SYMBOL_anything.csv",
			},
		)
	}
	quote, err := source.Quote(ctx, good[0])
	if err != nil {
		return append(checks, api.Check{Subject: subject, Detail: api.AsError(err).Message})
	}
	detail := fmt.Sprintf("%d symbols; %s", len(good), describeQuote(quote))
	return append(checks, api.Check{Subject: subject, OK: true, Detail: detail})
}
