package broker

import "github.com/tickside/tickside/api"

// Rejected reports that an order or a change was refused, and that nothing changed.
func Rejected(format string, args ...any) error {
	return api.Errorf(api.BrokerRejected, format, args...)
}

// Unsupported reports that the broker lacks a feature, and that nothing changed.
func Unsupported(format string, args ...any) error {
	return api.Errorf(api.Unsupported, format, args...)
}

// Unavailable reports that the broker cannot be used now, and that nothing changed.
func Unavailable(format string, args ...any) error {
	return api.Errorf(api.BrokerUnavailable, format, args...)
}

// BeforeWrite is for an error that comes before any write, such as a failed
// read. It gives it a code that promises that nothing changed.
func BeforeWrite(err error) error {
	if err == nil {
		return nil
	}
	switch failed := api.AsError(err); failed.Code {
	case api.BrokerRejected, api.Unsupported, api.BrokerUnavailable:
		return err
	case api.UnknownSymbol, api.NotFound:
		return api.Errorf(api.BrokerRejected, "%s", failed.Message)
	default:
		return api.Errorf(api.BrokerUnavailable, "%s", failed.Message)
	}
}

// AfterWrite is for an error that follows a successful write, such as a failed
// read-back or a refused second step. It withdraws the promise that nothing changed.
func AfterWrite(err error) error {
	if err == nil {
		return nil
	}
	return api.Errorf(api.OutcomeUnknown, "%s", api.AsError(err).Message)
}

// AfterWriteIf is AfterWrite for an operation of several steps, of which an earlier one may have written.
func AfterWriteIf(written bool, err error) error {
	if written {
		return AfterWrite(err)
	}
	return err
}
