package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/client"
)

var usualRiskPct = decimal.NewFromInt(1)

// The percentages below the usual one that are tried: those of two digits, from 0.99 down to 0.00010.
const (
	risksPerDecade = 90
	smallerRisks   = 4 * risksPerDecade
)

func smallerRisk(i int) api.Decimal {
	return decimal.New(int64(99-i%risksPerDecade), int32(-2-i/risksPerDecade))
}

// sizeRules are those that a smaller order may pass.
var sizeRules = []string{"maxRiskPct", "maxPositionPct", "maxOrderValue", "buyingPower"}

func breaksSizeLimit(check *api.SafetyCheck) (rules []string) {
	for _, violation := range check.Violations {
		if slices.Contains(sizeRules, violation.Rule) {
			rules = append(rules, violation.Rule)
		}
	}
	return rules
}

// sizePlan checks the plan at the caller's riskPct or, without one, at the largest that the limits allow.
func (s *Service) sizePlan(ctx context.Context, request *api.AnalysisRequest, result *api.Analysis) error {
	if err := s.Permit(ctx, "checking the plan against the limits", api.AccountsRead); err != nil {
		return err
	}
	if request.Date.Passed() <= s.Now().Unix() {
		return api.Errorf(api.Unsupported,
			"end is in the past, and the limits apply to the current account and prices; leave end out to size the "+
				"plan")
	}
	plan := result.Plan
	check := func(riskPct api.Decimal) (*api.SafetyCheck, error) {
		return client.Call(ctx, s.Gateway, api.CheckSafety, &api.OrderRequest{
			Symbol: result.Symbol, Side: plan.Side, Size: api.Size{RiskPct: &riskPct}, Type: api.Limit, TIF: api.GTC,
			LimitPrice: &plan.EntryPrice, StopLoss: &plan.StopLoss, TakeProfit: &plan.TakeProfit,
			Idempotency: api.Idempotency{AccountRef: request.AccountRef},
		})
	}
	riskPct := *cmp.Or(request.RiskPct, &usualRiskPct)
	safety, err := check(riskPct)
	if err != nil {
		return err
	}
	result.RiskPct, result.Safety = &riskPct, safety
	broken := breaksSizeLimit(safety)
	if request.RiskPct != nil || len(broken) == 0 {
		return nil
	}
	result.Resizing = fmt.Sprintf("At the default riskPct of %s, a quantity of %s breaks %s", usualRiskPct,
		safety.Quantity, strings.Join(broken, " and "))
	switch smaller, fitting, err := largestFitting(check); {
	case err != nil:
		result.Resizing += ", and a smaller one could not be checked: " + clip(api.AsError(err).Message, reasonBytes)
	case fitting == nil || fitting.Quantity.LessThan(fitting.MinQuantity):
		result.Resizing += ", and no smaller order passes."
	default:
		result.RiskPct, result.Safety = &smaller, fitting
		result.Resizing += fmt.Sprintf(
			", so it was sized down to %s. To trade it, give that quantity or a riskPct of %s.", fitting.Quantity,
			smaller)
	}
	return nil
}

// largestFitting bisects, in at most nine checks, so that the desk alone works out the limits.
// fitting is nil if none fits.
func largestFitting(
	check func(riskPct api.Decimal) (*api.SafetyCheck, error),
) (riskPct api.Decimal, fitting *api.SafetyCheck, err error) {
	sort.Search(smallerRisks, func(i int) bool {
		if err != nil {
			return true
		}
		var safety *api.SafetyCheck
		safety, err = check(smallerRisk(i))
		if err != nil || len(breaksSizeLimit(safety)) > 0 {
			return false
		}
		riskPct, fitting = smallerRisk(i), safety
		return true
	})
	return riskPct, fitting, err
}
