package analysis

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
)

// lessonsOfEachKind is how many of the symbol's own lessons are recalled, and how many from similar situations.
const lessonsOfEachKind = 3

var partNames = [...]string{"market", "news", "fundamentals", "social", "lessons"}

// GatherAll answers gather_all_analysis_data. It fails only if there is nothing to show.
func (s *Service) GatherAll(ctx context.Context, request *api.PictureRequest) (*api.Dossier, error) {
	d := s.gather(ctx, request.StudyRequest, func() (*api.Picture, error) { return s.Technicals(ctx, request) })
	if d.Market != nil || d.News != nil || d.Fundamentals != nil || d.Social != nil ||
		d.Lessons != nil && len(d.Lessons.Memories) > 0 {
		return d, ctx.Err()
	}
	reasons := make([]string, len(d.Missing))
	for i, part := range d.Missing {
		reasons[i] = part.Part + ": " + part.Reason
	}
	return nil, api.Errorf(d.Missing[0].Code, "nothing could be gathered. %s", strings.Join(reasons, "\n"))
}

// gather fetches the parts concurrently. The lessons come afterwards, as their query describes the chart.
func (s *Service) gather(
	ctx context.Context, request api.StudyRequest, picture func() (*api.Picture, error),
) *api.Dossier {
	d := &api.Dossier{Symbol: request.Symbol, Date: request.Date, Missing: []api.MissingPart{}}
	var failures [len(partNames)]error
	var group sync.WaitGroup
	group.Go(func() { d.News, failures[1] = client.CallOptional(ctx, s.Gateway, api.GatherNewsData, &request, 0) })
	group.Go(func() {
		d.Fundamentals, failures[2] = client.CallOptional(ctx, s.Gateway, api.GatherFundamentalsData, &request, 0)
	})
	group.Go(func() {
		d.Social, failures[3] = client.CallOptional(ctx, s.Gateway, api.GatherSocialData, &request, 0)
	})
	d.Market, failures[0] = picture()
	if d.Market != nil {
		d.Warnings, d.Market.Warnings = d.Market.Warnings, nil
	}
	d.Lessons, failures[4] = s.lessons(ctx, request, d.Market)
	group.Wait()
	for i, err := range failures {
		if err != nil {
			d.Missing = append(d.Missing, missing(partNames[i], err))
		}
	}
	trimEvidence(d)
	return d
}

func (s *Service) lessons(ctx context.Context, request api.StudyRequest, picture *api.Picture) (*api.Memories, error) {
	if err := s.Permit(ctx, "recalling lessons", api.PortfoliosRead); err != nil {
		return nil, err
	}
	own, err := client.Call(ctx, s.Gateway, api.RecallAgentMemories,
		&api.RecallRequest{Symbol: request.Symbol, AsOf: request.Date, Limit: lessonsOfEachKind})
	if err != nil {
		return nil, err
	}
	more := own.Truncated != ""
	if picture != nil {
		alike, err := client.Call(ctx, s.Gateway, api.RecallAgentMemories,
			&api.RecallRequest{Situation: situation(read(*picture)), AsOf: request.Date, Limit: lessonsOfEachKind})
		if err != nil {
			return nil, err
		}
		for _, memory := range alike.Memories {
			if !slices.ContainsFunc(own.Memories, func(other api.Memory) bool { return other.ID == memory.ID }) {
				own.Memories, own.Notice = append(own.Memories, memory), alike.Notice
			}
		}
		more = more || alike.Truncated != ""
	}
	if more {
		own.Truncated = "More lessons match; call " + api.RecallAgentMemories.Name + " for them."
	}
	return own, nil
}

// situation puts a chart in the words that a trader's notes would use.
func situation(frame api.Frame) string {
	levels := strings.ToLower(strings.TrimPrefix(frame.Levels.Reading, "near"))
	return fmt.Sprintf("%s %strend %[2]s %s %s", frame.Symbol, frame.Trend.Reading, frame.Momentum.Reading, levels)
}
