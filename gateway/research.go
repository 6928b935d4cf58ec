package gateway

import (
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research/news"
	"github.com/tickside/tickside/gateway/internal/research/sec"
	"github.com/tickside/tickside/gateway/internal/research/social"
)

func (s *Server) serveResearch() error {
	wanted, now := s.options.Config.Research, s.options.Now
	headlines, err := news.New(wanted.News, now)
	if err != nil {
		return fmt.Errorf("research.news: %w", err)
	}
	filings, err := sec.New(wanted.SEC, now)
	if err != nil {
		return fmt.Errorf("research.sec: %w", err)
	}
	posts, err := social.New(wanted.Social, now)
	if err != nil {
		return fmt.Errorf("research.social: %w", err)
	}
	s.probes = slices.Concat(headlines.Probes(), filings.Probes(), posts.Probes())
	handle(s, api.GatherNewsData, headlines.Gather)
	handle(s, api.GatherFundamentalsData, filings.Gather)
	handle(s, api.GatherSocialData, posts.Gather)
	return nil
}
