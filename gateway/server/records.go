package server

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/journal"
)

func (s *Server) serveJournal() {
	lessons := &journal.Journal{Store: s.store, Now: s.options.Now}
	handle(s, api.SaveTradeReflection, lessons.Save)
	handle(s, api.RecallAgentMemories, lessons.Recall)
}
