// Multiplies in GF(2^DEGREE), a digit of `a` in each cycle, the highest first. The product is
// there in cycle number DEGREE / DIGIT, rounded up. `b` must hold until then.
`default_nettype none

module ucurve_multiplier #(
    parameter              DEGREE = 163,
    parameter [DEGREE-1:0] LOW_TERMS = 'hC9,
    parameter              DIGIT = 1
) (
    input  wire              clk,
    input  wire              resumes,  // low in a product's first cycle, and high in the others
    input  wire [DEGREE-1:0] a,
    input  wire [DEGREE-1:0] b,
    output wire [DEGREE-1:0] product
);
    localparam PADDED = (DEGREE + DIGIT - 1) / DIGIT * DIGIT;
    localparam WIDTH = DEGREE + DIGIT;

    // Each coefficient is a parity of its own, which synthesis makes a balanced tree.
    function [WIDTH-1:0] times(input [DIGIT-1:0] digit, input [DEGREE-1:0] factor);
        reg [DIGIT-1:0] window;  // bit j is bit i - j of the factor
        reg [WIDTH-1:0] extended;
        integer i;
        begin
            window = {DIGIT{1'b0}};
            extended = {{DIGIT{1'b0}}, factor};
            for (i = 0; i < WIDTH; i = i + 1) begin
                window = window << 1;
                window[0] = extended[i];
                times[i] = ^(digit & window);
            end
        end
    endfunction

    reg  [PADDED-1:0] later_digits;
    reg  [DEGREE-1:0] last_product;
    wire [PADDED-1:0] digits = resumes ? later_digits : {{PADDED - DEGREE{1'b0}}, a};
    wire [DEGREE-1:0] partial = resumes ? last_product : {DEGREE{1'b0}};

    ucurve_reducer #(.DEGREE(DEGREE), .LOW_TERMS(LOW_TERMS), .WIDTH(WIDTH)) reducer (
        .polynomial({partial, {DIGIT{1'b0}}} ^ times(digits[PADDED-1 -: DIGIT], b)),
        .remainder(product)
    );

    always @(posedge clk) begin
        later_digits <= digits << DIGIT;
        last_product <= product;
    end
endmodule

`default_nettype wire
