package gateway

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/events"
	"github.com/tickside/tickside/gateway/internal/notify"
)

func (s *Server) serveEvents() {
	handle(s, api.GetEvents, events.NewLog(s.store, s.eventAccounts).Get)
	s.notifier = notify.New(s.store, s.options.Config.Notify)
	s.notifier.Register()
}

// eventAccounts keeps a caller to this gateway's accounts. The log also has those of other processes' configs,
// which may be live ones while this gateway serves its paper accounts without a key.
func (s *Server) eventAccounts(ctx context.Context, accountKey string) ([]string, error) {
	listed, err := s.desk.EnumTradingAccounts(ctx, &api.NoArguments{})
	if err != nil {
		return nil, err
	}
	if api.CallerOf(ctx).PaperOnly && !s.desk.PaperOnly() { // a broker's account may have been stored during a wait
		return nil, api.NeedsKey(api.GetEvents.Name, api.GetEvents.Scope)
	}
	keys := make([]string, len(listed.Accounts))
	for i, account := range listed.Accounts {
		keys[i] = account.AccountKey
	}
	switch {
	case accountKey == "":
		return keys, nil
	case slices.Contains(keys, accountKey):
		return []string{accountKey}, nil
	}
	return nil, api.Errorf(api.NotFound, "there is no account %q; the accounts are %s",
		accountKey, strings.Join(keys, ", ")).At("accountKey")
}
