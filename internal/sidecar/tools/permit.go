package tools

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
)

// AgentScopes returns the scopes that an agent could use on this server.
func (c *Catalog) AgentScopes() []api.Scope {
	if c.options.EnableWrite {
		return api.AgentScopes
	}
	return api.ReadScopes
}

func (c *Catalog) permit(ctx context.Context, what string, scope api.Scope) error {
	return c.options.permit(ctx, what, scope)
}

// permit is the one rule of who may use what, for listing and for calling.
func (o Options) permit(ctx context.Context, what string, scope api.Scope) error {
	caller := api.CallerOf(ctx)
	switch {
	case scope == api.Operator && (caller.Surface == api.MCP || caller.Surface == api.Stdio):
		return api.Errorf(
			api.Forbidden,
			"%s needs the %s scope, which is never served over MCP; a person can run tickside call %[1]s",
			what,
			scope,
		)
	case !caller.Has(scope) && caller.Surface == api.CLI:
		return api.Errorf(
			api.Forbidden,
			"%s needs the %s scope, which tickside call has only on the gateway's own state directory; "+
				"run it where the gateway runs, with that --state-dir and --config and no --gateway",
			what,
			scope,
		)
	case slices.Contains(caller.NotGranted, scope):
		return api.Errorf(api.Forbidden,
			"this access token does not have the %s scope, which %s needs; sign in again and grant it", scope, what)
	case !caller.Has(scope) && caller.Key != "":
		return api.Errorf(api.Forbidden, "this API key does not have the %s scope, which %s needs", scope, what)
	case !caller.Has(scope):
		return api.Errorf(
			api.Forbidden,
			"%s needs a key with the %s scope; on the server, run: %s",
			what,
			scope,
			api.CreateKeyCommand(scope),
		)
	case caller.PaperOnly && scope != api.NoScope && !o.Gateway.ServesKeyless(scope):
		return api.NeedsKey(what, scope)
	case slices.Contains(api.WriteScopes, scope):
		return o.permitWrite(what, scope)
	}
	return nil
}

func (c *Catalog) permitTool(ctx context.Context, tool *Tool) error {
	switch err := c.permit(ctx, tool.Name, tool.Scope); {
	case err != nil:
		return err
	case tool.Effect.Writes && api.CallerOf(ctx).OtherPage:
		return api.Errorf(
			api.Forbidden,
			"%s changes things, so a page of another Origin cannot call it without a key; "+
				"if the page is yours, add it to --allowed-origins",
			tool.Name,
		)
	case tool.Effect.SendsOrders:
		return c.options.permitWrite(tool.Name, tool.Scope)
	}
	return nil
}

func (o Options) permitWrite(what string, scope api.Scope) error {
	if o.EnableWrite {
		return nil
	}
	return api.Errorf(
		api.Forbidden,
		"%s (scope %s) is off, because tickside was started without --enable-write",
		what,
		scope,
	)
}

// permitReads asks for the scope of each portfolio or account that a call reads, and of an alert's prices.
func (o Options) permitReads(ctx context.Context, input any) error {
	if _, ok := input.(*api.AlertRequest); ok {
		if err := o.permit(ctx, "watching prices", api.MarketData); err != nil {
			return err
		}
	}
	if user, ok := input.(api.AccountUser); ok && user.UsesAccount() {
		if err := o.permit(ctx, "reading an account", api.AccountsRead); err != nil {
			return err
		}
	}
	if user, ok := input.(api.PortfolioUser); ok && user.UsesPortfolios() {
		return o.permit(ctx, "taking symbols from a portfolio", api.PortfoliosRead)
	}
	return nil
}

// permitTrade lets only a caller who may read accounts copy a trade's figures into the journal.
func (o Options) permitTrade(ctx context.Context, input any) error {
	if reflection, ok := input.(*api.Reflection); ok && reflection.TradeID != "" {
		return o.permit(ctx, "taking figures from a trade", api.AccountsRead)
	}
	return nil
}
