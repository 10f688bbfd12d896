// Reduces a polynomial over GF(2) modulo x^DEGREE + LOW_TERMS. The modulus is a constant, so this
// is only a network of XORs: each fold replaces x^DEGREE by LOW_TERMS, and lowers the degree.
`default_nettype none

module ucurve_reducer #(
    parameter              DEGREE = 163,
    parameter [DEGREE-1:0] LOW_TERMS = 'hC9,
    parameter              WIDTH = 2 * DEGREE - 1
) (
    input  wire [WIDTH-1:0]  polynomial,
    output reg  [DEGREE-1:0] remainder
);
    localparam HIGHEST = $clog2({1'b0, LOW_TERMS} + 1'b1) - 1;  // the degree of LOW_TERMS
    localparam FOLDS = (WIDTH - HIGHEST - 1) / (DEGREE - HIGHEST);

    reg [WIDTH-1:0] sum, excess;
    integer         fold, term;

    always @* begin
        sum = polynomial;
        for (fold = 0; fold < FOLDS; fold = fold + 1) begin
            excess = sum >> DEGREE;
            sum[WIDTH-1:DEGREE] = {WIDTH - DEGREE{1'b0}};
            for (term = 0; term <= HIGHEST; term = term + 1)
                if (LOW_TERMS[term]) sum = sum ^ excess << term;
        end
        remainder = sum[DEGREE-1:0];
    end
endmodule

`default_nettype wire
