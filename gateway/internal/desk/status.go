package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// EnumTradingAccounts answers enum_trading_accounts.
func (d *Desk) EnumTradingAccounts(context.Context, *api.NoArguments) (*api.Accounts, error) {
	accounts, err := d.listAccounts()
	if err != nil {
		return nil, err
	}
	result := &api.Accounts{}
	for _, a := range accounts {
		result.Accounts = append(result.Accounts, api.Account{
			AccountHeader: a.header(), Driver: a.Driver, Capabilities: a.Broker.Capabilities(""),
		})
	}
	return result, nil
}

// StartTradingAccount answers start_trading_account.
func (d *Desk) StartTradingAccount(ctx context.Context, request *api.AccountRef) (*api.Connection, error) {
	return read(ctx, d, api.AccountQuery{AccountRef: *request, ForceRefresh: true},
		func(s *session) (*api.Connection, error) {
			return &api.Connection{AccountHeader: s.Header(), Connected: true}, s.AccountErr
		})
}

// StopTradingAccount answers stop_trading_account. The owner connects again if anything is open.
func (d *Desk) StopTradingAccount(ctx context.Context, request *api.AccountRef) (*api.Connection, error) {
	return read(ctx, d, api.AccountQuery{AccountRef: *request}, func(s *session) (*api.Connection, error) {
		if s.Unavailable != nil {
			return nil, s.Unavailable
		}
		s.Broker.Release()
		return &api.Connection{AccountHeader: s.Header()}, nil
	})
}

// GetSystemStatus answers system_status.
func (d *Desk) GetSystemStatus(ctx context.Context, request *api.Freshness) (*api.SystemStatus, error) {
	return d.statusOfEach("", func(a *account) (api.AccountStatus, error) {
		s, err := d.view(ctx, a, api.AccountQuery{Freshness: *request}, true)
		if err != nil {
			return api.AccountStatus{}, err
		}
		return s.status(), nil
	})
}

// statusAfter runs a command on the named account, or on every one, and reports how they then stand.
func (d *Desk) statusAfter(
	ctx context.Context, key, action string, arguments any, work func(*session) error,
) (*api.SystemStatus, error) {
	if action != "" {
		ctx = context.WithoutCancel(ctx) // a halt must land even if its caller stops waiting
	}
	task := audited(action, arguments)
	task.status = true
	return d.statusOfEach(key, func(a *account) (status api.AccountStatus, err error) {
		err = d.command(ctx, a.Key, task, func(s *session) error {
			err := work(s)
			status = s.status()
			return err
		})
		return status, err
	})
}

// statusOfEach asks the accounts all at once, so that a slow broker delays no other.
func (d *Desk) statusOfEach(key string, statusOf func(*account) (api.AccountStatus, error)) (*api.SystemStatus, error) {
	accounts, err := d.accountsOrAll(key)
	if err != nil {
		return nil, err
	}
	result := &api.SystemStatus{Version: api.Version, Accounts: make([]api.AccountStatus, len(accounts))}
	failures := make([]error, len(accounts))
	var group sync.WaitGroup
	for i, a := range accounts {
		group.Go(func() { result.Accounts[i], failures[i] = statusOf(a) })
	}
	group.Wait()
	for _, status := range result.Accounts {
		result.Halted = result.Halted || status.Halted
	}
	return result, cmp.Or(failures...)
}

func (s *session) status() api.AccountStatus {
	status := api.AccountStatus{
		AccountHeader: s.Header(), Connected: s.AccountErr == nil, HaltReason: s.HaltReason(), Limits: s.limitUse(),
	}
	status.Halted = status.HaltReason != ""
	const mostWarnings = 5
	for _, reason := range s.State.LaterHalts {
		status.Warnings = append(status.Warnings, "trading was also halted for this reason: "+reason)
	}
	status.Warnings = slices.Concat(status.Warnings, s.protection.MissingWarnings(), s.State.Warnings)
	if len(status.Warnings) > mostWarnings {
		status.Warnings = append(status.Warnings[:mostWarnings:mostWarnings],
			"there are more; get_positions gives each position's warning")
	}
	status.Warnings = append(s.enforced.Warnings(s.Now()), status.Warnings...)
	if problem := cmp.Or(s.AccountErr, s.FillsErr); problem != nil {
		status.Problem = api.AsError(problem).Message
	}
	for _, o := range s.Orders {
		switch o.Status {
		case api.PendingApproval:
			status.PendingApproval++
		case api.Unknown:
			status.UnknownOrders++
		}
	}
	return status
}

func (s *session) limitUse() []api.LimitUse {
	if !s.enforced.Stored() { // the limits are in a config that this process lacks
		return []api.LimitUse{}
	}
	limits := s.Policy.Limits
	count := func(n int) api.Decimal { return decimal.NewFromInt(int64(n)) }
	fromBroker := func(used api.Decimal) *api.Decimal {
		if s.AccountErr != nil {
			return nil
		}
		return new(used.Round(2))
	}
	uses := []api.LimitUse{
		{Rule: "maxRiskPct", Limit: limits.MaxRiskPct}, {Rule: "maxPositionPct", Limit: limits.MaxPositionPct},
	}
	uses = append(uses, s.losses.Usage()...)
	uses = append(uses,
		api.LimitUse{
			Rule: "maxOpenPositions", Limit: count(limits.MaxOpenPositions),
			Used: fromBroker(count(s.riskAccount().OpenPositions())),
		},
		api.LimitUse{
			Rule: "maxOrdersPerMinute", Limit: count(limits.MaxOrdersPerMinute), Used: new(count(s.RecentEntries())),
		},
		api.LimitUse{Rule: "maxQuoteAgeSeconds", Limit: count(limits.MaxQuoteAgeSeconds)},
		api.LimitUse{Rule: "priceCollarPct", Limit: limits.PriceCollarPct})
	if limits.MaxOrderValue != nil {
		uses = append(uses, api.LimitUse{Rule: "maxOrderValue", Limit: *limits.MaxOrderValue})
	}
	if limits.CooldownMinutes > 0 {
		uses = append(uses, api.LimitUse{Rule: "cooldownMinutes", Limit: count(limits.CooldownMinutes)})
	}
	return uses
}

// Checks tries each account, for tickside doctor.
func (d *Desk) Checks(ctx context.Context) (checks []api.Check) {
	for _, a := range d.known() {
		check := api.Check{Subject: "account " + a.Key}
		var harmless bool
		status, err := d.statusAfter(ctx, a.Key, "", nil, func(s *session) error {
			harmless = s.heldAccount().CoverWarnings() == nil && s.protection.MissingWarnings() == nil &&
				s.enforced.Difference == ""
			return cmp.Or(s.AccountErr, s.FillsErr)
		})
		switch {
		case err != nil:
			check.Detail = api.AsError(err).Message
		case status.Accounts[0].UnknownOrders > 0:
			check.Detail = fmt.Sprintf("%d orders are unknown; look them up at the broker, then use settle_order",
				status.Accounts[0].UnknownOrders)
		case status.Halted:
			check.Detail = "entries are refused: " + status.Accounts[0].HaltReason + "; see resume_trading"
		case len(status.Accounts[0].Warnings) > 0:
			check.OK, check.Detail = harmless, strings.Join(status.Accounts[0].Warnings, ". ")
		default:
			check.OK, check.Detail = true, fmt.Sprintf("%s, through the %s driver", a.Broker.Mode(), a.Driver)
		}
		checks = append(checks, check)
	}
	return checks
}
