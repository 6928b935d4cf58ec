package research

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
)

const reasonBytes = 200

// Reader merges the sources of one topic.
type Reader struct {
	Topic   Topic
	Sources []Source
	Now     func() time.Time
}

// sourceResult is what one source returned.
type sourceResult struct {
	items []api.Item
	// gap says what is missing from items, and err why there are none.
	gap []string
	err error
}

// Read returns every distinct item of the window, newest first. It fails if no
// source could look at the window, so that an empty list means a quiet week.
func (r *Reader) Read(ctx context.Context, request *api.StudyRequest) (api.Reading, []api.Item, error) {
	ticker, err := r.Topic.CheckSymbol(request.Symbol, len(r.Sources) > 0)
	if err != nil {
		return api.Reading{}, nil, err
	}
	window := WindowOf(request.Date, r.Now())
	shares := make([]sourceResult, len(r.Sources))
	var running sync.WaitGroup
	for i, source := range r.Sources {
		running.Go(func() { shares[i] = resultOf(ctx, source, ticker, window) })
	}
	running.Wait()
	if ctx.Err() != nil {
		return api.Reading{}, nil, api.AsError(ctx.Err())
	}

	reading := api.Reading{Symbol: ticker, From: window.From, To: window.To, Notice: api.OutsideTextNotice}
	items := []api.Item{}
	var failures []*api.Error
	for i, share := range shares {
		items = append(items, share.items...)
		reason := strings.Join(share.gap, "; ")
		if share.err != nil {
			failure := api.AsError(share.err)
			failures, reason = append(failures, failure), failure.Message
		}
		if reason != "" {
			reading.Problems = append(reading.Problems,
				api.SourceProblem{Source: r.Sources[i].Name(), Reason: cut(reason, reasonBytes)})
		}
	}
	if len(failures) == len(shares) {
		return api.Reading{}, nil, joined(failures)
	}
	items = distinct(items)
	reading.Found = len(items)
	return reading, items, nil
}

// joined combines the errors, and keeps their code if all have the same one.
func joined(failures []*api.Error) error {
	code, messages := failures[0].Code, []string{}
	for _, failure := range failures {
		messages = append(messages, failure.Message)
		if failure.Code != code {
			code = api.FeedUnavailable
		}
	}
	return api.Errorf(code, "%s", strings.Join(messages, ". ")).Because(failures[0])
}

func resultOf(ctx context.Context, source Source, ticker string, window Window) (result sourceResult) {
	batch, err := source.Read(ctx, ticker, window)
	if err != nil {
		return sourceResult{err: AsFeedError(err)}
	}
	var oldest time.Time
	doubtful := 0
	for _, entry := range batch.Entries {
		at, undated := entry.Published, entry.Published.IsZero()
		if !undated && (oldest.IsZero() || at.Before(oldest)) {
			oldest = at
		}
		switch {
		case !undated && (at.Before(window.From) || at.After(window.To)):
		case window.dated && (undated || entry.Revised.After(window.To)):
			doubtful++
		default:
			result.items = append(result.items, entry.Item)
		}
	}
	switch {
	case batch.Archive:
	case window.past && oldest.IsZero():
		return sourceResult{
			err: api.Errorf(api.Unsupported,
				"%s cannot reach back to that date: it gives only its newest items, and has none with a date",
				source.Name()),
		}
	case window.past && oldest.After(window.To):
		return sourceResult{err: api.Errorf(api.Unsupported,
			"%s cannot reach back to that date: its oldest item is of %s", source.Name(), oldest.Format(time.RFC3339))}
	case oldest.Sub(window.From) >= 24*time.Hour: // even a full week's feed starts a little after the window does
		result.gap = append(result.gap, "reaches back only to "+oldest.Format(time.RFC3339))
	}
	if doubtful > 0 {
		result.gap = append(result.gap, fmt.Sprintf("%d left out as undated, or revised after the date", doubtful))
	}
	return result
}

// distinct sorts items newest first and undated last, and keeps one of each title, or of each author's text.
func distinct(items []api.Item) []api.Item {
	slices.SortStableFunc(items, func(a, b api.Item) int { return b.Published.Compare(a.Published) })
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item api.Item) bool {
		key := strings.ToLower(cmp.Or(item.Title, item.Author+"\n"+item.Text))
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// Fit shortens shown, a list in reply, until reply is within limit bytes. It says so in the reply's reading.
func Fit(reply any, reading *api.Reading, shown *[]api.Item, limit int) {
	const mostShown = 10
	all := *shown
	for count := min(len(all), mostShown); ; count-- {
		*shown = all[:count]
		if count < len(all) {
			reading.Truncated = fmt.Sprintf("These are the newest %d of %d.", count, len(all))
			if next := all[count].Published; !next.IsZero() {
				reading.Truncated += " For the next, give end " + next.Format(time.RFC3339) + "."
			}
		}
		if count == 0 || Size(reply) <= limit {
			return
		}
	}
}

// Probes has one for each source.
func (r *Reader) Probes() (probes []Probe) {
	for _, source := range r.Sources {
		probes = append(probes, Probe{r.Topic.Name + " " + source.Name(), func(ctx context.Context) (string, error) {
			batch, err := source.Read(ctx, ProbeTicker, WindowOf(api.Moment{}, r.Now()))
			return fmt.Sprintf("%d items for %s", len(batch.Entries), ProbeTicker), err
		}})
	}
	return probes
}
