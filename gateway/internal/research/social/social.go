// Package social reads public posts from StockTwits, or from an Atom or RSS stream.
package social

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research"
	"github.com/tickside/tickside/gateway/internal/research/news"
)

// replyBytes leaves room for the other parts of a study in one reply to a model.
const replyBytes = 2000

var topic = research.Topic{Name: "social", Noun: "public posts", Example: "[stocktwits, reddit]"}

var presets = map[string]news.Preset{
	"reddit": {
		Base: "https://www.reddit.com", Path: "/r/stocks/search.rss?q={symbol}&restrict_sr=on&sort=new&t=week&limit=25",
		Pause: 30 * time.Second, // for an address that is not logged in
	},
}

// Social serves gather_social_data.
type Social struct{ research.Reader }

// New checks the settings. It makes no connection.
func New(sources []research.Settings, now func() time.Time) (*Social, error) {
	s := &Social{research.Reader{Topic: topic, Now: now}}
	for _, settings := range sources {
		source, err := open(settings)
		if err != nil {
			return nil, err
		}
		s.Sources = append(s.Sources, source)
	}
	return s, nil
}

func open(settings research.Settings) (research.Source, error) {
	if settings.Name == stockTwitsName {
		return newStockTwits(settings)
	}
	return news.NewFeed(settings, presets[settings.Name], "stocktwits, reddit")
}

// Gather returns the newest posts of the week up to the request's date.
func (s *Social) Gather(ctx context.Context, request *api.StudyRequest) (*api.Social, error) {
	reading, posts, err := s.Read(ctx, request)
	if err != nil {
		return nil, err
	}
	reply := &api.Social{Reading: reading, Sentiment: tally(posts), Posts: posts}
	research.Fit(reply, &reply.Reading, &reply.Posts, replyBytes)
	return reply, nil
}

func tally(posts []api.Item) *api.Sentiment {
	marks := map[string]int{}
	for _, post := range posts {
		marks[post.Sentiment]++
	}
	if marks[""] == len(posts) {
		return nil
	}
	return &api.Sentiment{Bullish: marks[bullish], Bearish: marks[bearish], Unmarked: marks[""]}
}
