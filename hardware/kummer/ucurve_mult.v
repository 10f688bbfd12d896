// (ab + qp) / R, with no final subtraction. This module holds the threads' operands, and gives
// them to the pipeline in turns: a digit of a, and all the limbs of b.
//
// A start takes over the thread whose turn comes next. The threads never stop, and a result is
// just what goes by at the right time: after the start, a cycle to the first turn, PASSES - 1
// rings, 10 cycles of pipeline, one for each limb, and the slack.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_mult (
    input  wire                            clk,
    input  wire                            start,
    input  wire [`UCURVE_ELEMENT_BITS-1:0] a,
    input  wire [`UCURVE_ELEMENT_BITS-1:0] b,
    output wire [`UCURVE_ELEMENT_BITS-1:0] result
);
    localparam BITS = `UCURVE_ELEMENT_BITS, THREADS = `UCURVE_MULT_THREADS;
    localparam DIGIT = `UCURVE_MULT_DIGIT_BITS, LIMB = `UCURVE_MULT_LIMB_BITS;
    localparam SLOT = `UCURVE_MULT_SLOT, A_BITS = `UCURVE_MULT_PASSES * DIGIT;

    // One bit for each cycle of a turn. Starts are whole turns apart, so any of them sets the grid.
    reg  [SLOT-1:0] phase = 1;
    reg             fresh = 1'b0;
    wire            turning = start || phase[SLOT-1];
    wire            loading = turning ? start : fresh;

    always @(posedge clk) begin
        phase <= turning ? 1 : phase << 1;
        fresh <= loading;
    end

    // What is left of each thread's a, the current one's lowest. The passes divide by 2^A_BITS;
    // if that is more than R, zeros below a make up for it.
    reg  [THREADS*A_BITS-1:0]     a_ring = 0;
    wire [A_BITS-1:0]             a_new = {a, {(A_BITS-BITS){1'b0}}};
    wire [(THREADS+1)*A_BITS-1:0] a_line = {a_ring[A_BITS-1:0] >> DIGIT, a_ring};
    wire [THREADS*A_BITS-1:0]     a_turned = a_line[A_BITS +: THREADS*A_BITS];

    always @(posedge clk) begin
        if (turning) a_ring <= a_turned;
        if (start) a_ring[A_BITS-1:0] <= a_new;
    end

    // The limbs of each thread's b go round unchanged.
    wire [LIMB-1:0] b_new, b_returned;
    reg  [LIMB-1:0] b_limb = 0;

    ucurve_scatter #(.BITS(BITS), .PIECE_BITS(LIMB)) b_limbs (
        .clk(clk), .first(start), .whole(b), .piece(b_new)
    );
    ucurve_delay #(.BITS(LIMB), .CYCLES(THREADS * SLOT - 1)) b_ring (
        .clk(clk), .in(b_limb), .out(b_returned)
    );
    always @(posedge clk) b_limb <= loading ? b_new : b_returned;

    wire [LIMB-1:0] t_limb, result_limb;

    ucurve_montgomery pipeline (
        .clk(clk), .first_0(phase[0]), .fresh_0(fresh), .digit_0(a_ring[DIGIT-1:0]), .b_0(b_limb),
        .t_10(t_limb)
    );
    ucurve_delay #(.BITS(LIMB), .CYCLES(`UCURVE_MULT_SLACK)) slack (
        .clk(clk), .in(t_limb), .out(result_limb)
    );
    ucurve_gather #(.BITS(BITS), .PIECES(`UCURVE_MULT_LIMBS), .PIECE_BITS(LIMB)) result_limbs (
        .clk(clk), .piece(result_limb), .whole(result)
    );

    wire unused = &{1'b0, a_line[A_BITS-1:0]};
endmodule

`default_nettype wire
