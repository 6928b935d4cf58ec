// Package e2e tests the built binary through its real interfaces.
//
// Files tagged reference need the reference data in ../shared, and files tagged
// external need other programs. .ci/run runs both.
package e2e
