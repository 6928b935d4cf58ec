package gateway

import (
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research/llm"
)

func (s *Server) serveDebates() error {
	model, err := llm.New(s.options.Config.LLM, s.store, s.options.Now)
	if err != nil {
		return fmt.Errorf("llm: %w", err)
	}
	handle(s, api.GetDebateTerms, model.Terms)
	handle(s, api.RunDebate, model.Debate)
	return nil
}
